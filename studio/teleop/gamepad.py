"""Gamepads through SDL, which gives every make the same names for its sticks and buttons."""

import warnings

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # It announces where its binaries come from.
    import sdl2

_FULL_SCALE = 32767


class Gamepad:
    """The first gamepad that is plugged in. Call `poll` from the main thread, as macOS needs."""

    def __init__(self) -> None:
        self.name = ""
        self._pad = None
        sdl2.SDL_SetHint(b"SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", b"1")
        sdl2.SDL_SetHint(b"SDL_NO_SIGNAL_HANDLERS", b"1")
        # By position, so that Nintendo's swapped labels do not move Stop.
        sdl2.SDL_SetHint(b"SDL_GAMECONTROLLER_USE_BUTTON_LABELS", b"0")
        self._started = sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER) == 0
        self._axes = [
            sdl2.SDL_GameControllerGetStringForAxis(axis).decode()
            for axis in range(sdl2.SDL_CONTROLLER_AXIS_MAX)
        ]
        self._buttons = [
            sdl2.SDL_GameControllerGetStringForButton(button).decode()
            for button in range(sdl2.SDL_CONTROLLER_BUTTON_MAX)
        ]

    def poll(self) -> dict[str, float]:
        """Sticks from -1 to 1, triggers and buttons from 0 to 1; empty while there is no pad."""
        if not self._started:
            return {}
        sdl2.SDL_GameControllerUpdate()
        sdl2.SDL_FlushEvents(sdl2.SDL_FIRSTEVENT, sdl2.SDL_LASTEVENT)
        if self._pad and not sdl2.SDL_GameControllerGetAttached(self._pad):
            self._let_go()
        if not self._pad:
            self._find()
        if not self._pad:
            return {}
        controls = {
            name: max(sdl2.SDL_GameControllerGetAxis(self._pad, axis) / _FULL_SCALE, -1.0)
            for axis, name in enumerate(self._axes)
        }
        for button, name in enumerate(self._buttons):
            controls[name] = float(sdl2.SDL_GameControllerGetButton(self._pad, button))
        return controls

    def close(self) -> None:
        self._let_go()
        if self._started:
            sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_GAMECONTROLLER)
            self._started = False

    def _find(self) -> None:
        for index in range(sdl2.SDL_NumJoysticks()):
            if sdl2.SDL_IsGameController(index) and (pad := sdl2.SDL_GameControllerOpen(index)):
                self._pad = pad
                self.name = (sdl2.SDL_GameControllerName(pad) or b"gamepad").decode(
                    errors="replace"
                )
                return

    def _let_go(self) -> None:
        if self._pad:
            sdl2.SDL_GameControllerClose(self._pad)
        self._pad, self.name = None, ""
