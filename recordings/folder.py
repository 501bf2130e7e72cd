"""A folder of runs: naming them, and turning their journals into run files."""

import contextlib
import re
import secrets
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from recordings.errors import Fault, StorageFault
from recordings.files import require_writable, try_lock
from recordings.journal import read_journal
from recordings.run import Run

JOURNAL_SUFFIX = ".journal"
RUN_SUFFIX = ".h5"
_NEWBORN_SECONDS = 5.0  # A journal is empty and unlocked for an instant after it is created.


class JournalInUse(Fault):
    """Another process is still recording into, or converting, this journal."""


def new_journal_path(folder: Path, *labels: str) -> Path:
    """A name that sorts by time and that no other run, in any process, has."""
    require_writable(folder)
    words = [re.sub(r"[^\w-]+", "-", label)[:32].strip("-") for label in labels]
    stamp = datetime.now().strftime("%Y%m%d-%H%M%S-%f")[:-3]
    return folder.absolute() / ("_".join([stamp, *words, secrets.token_hex(2)]) + JOURNAL_SUFFIX)


def list_journals(folder: Path) -> list[Path]:
    return sorted(folder.glob("*" + JOURNAL_SUFFIX))


def list_runs(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder.glob("*" + RUN_SUFFIX), reverse=True)


def convert_journal(journal: Path, amend: Callable[[Run], None], patience: float) -> Path | None:
    """Write the journal's run file, then delete the journal. None if there was no run in it.

    `amend` sees the run before it is written. A live journal is waited for, `patience` seconds.
    """
    from recordings.runfile import write_run  # h5py stays out of the control process.

    target = journal.with_suffix(RUN_SUFFIX)
    try:
        with journal.open("r+b") as file:
            status = journal.stat()
            if status.st_size == 0:
                if time.time() - status.st_mtime > _NEWBORN_SECONDS:
                    file.close()
                    journal.unlink()
                return None
            deadline = time.monotonic() + patience
            while not try_lock(file):
                if time.monotonic() >= deadline:
                    raise JournalInUse(f"{journal.name} is still being recorded. Try again later.")
                time.sleep(0.002)
            if not target.exists():
                run = read_journal(file, str(journal))
                amend(run)
                write_run(target, run)
    except FileNotFoundError:
        return target if target.exists() else None  # Another studio got there first.
    except (OSError, StorageFault) as error:
        cause = StorageFault.writing(target, error) if isinstance(error, OSError) else error
        raise StorageFault(
            f"{cause}\nThe data so far is safe in {journal.name}: "
            "`teleop-studio recover` will finish it."
        ) from error
    with contextlib.suppress(OSError):
        journal.unlink()
    return target
