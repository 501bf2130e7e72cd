"""The least that shows a MuJoCo model and live plots in Qt: the window benchmarks' baseline.

Arguments: the model's file, and seconds to keep drawing. Prints the time of its first frame,
then its frame rate.
"""

import sys
import time

import mujoco
import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QImage, QOffscreenSurface, QOpenGLContext, QPixmap
from PySide6.QtWidgets import QApplication, QLabel, QVBoxLayout, QWidget

application = QApplication([])
model = mujoco.MjModel.from_xml_path(sys.argv[1])
model.vis.global_.offwidth, model.vis.global_.offheight = 800, 600
model.vis.quality.shadowsize = 0
data, camera = mujoco.MjData(model), mujoco.MjvCamera()
mujoco.mjv_defaultFreeCamera(model, camera)
camera.distance, camera.elevation, data.qpos[0] = 2.55, -8, 2

window, picture, plot = QWidget(), QLabel(), pg.PlotWidget()
curves = [plot.plot() for _ in range(6)]
layout = QVBoxLayout(window)
layout.addWidget(picture)
layout.addWidget(plot)
picture.setFixedSize(800, 600)
plot.setFixedHeight(200)
window.show()

surface, gl = QOffscreenSurface(), QOpenGLContext()
surface.create()
gl.create()
gl.makeCurrent(surface)
context, scene = mujoco.MjrContext(model, 50), mujoco.MjvScene(model, 1000)
scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
area, pixels = mujoco.MjrRect(0, 0, 800, 600), np.empty((600, 800, 3), np.uint8)


def draw() -> None:
    mujoco.mj_step(model, data)
    mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera, 7, scene)
    mujoco.mjr_render(area, scene, context)
    mujoco.mjr_readPixels(pixels, None, area, context)
    upright = pixels[::-1].copy()
    picture.setPixmap(QPixmap(QImage(upright.data, 800, 600, QImage.Format.Format_RGB888)))
    application.processEvents()


draw()
print(time.time(), flush=True)
started, frames = time.perf_counter(), 0
while time.perf_counter() - started < float(sys.argv[2]):
    for number, curve in enumerate(curves):
        curve.setData(np.sin(np.linspace(0, 20, 5000) + number + data.time))
    draw()
    frames += 1
print(frames / (time.perf_counter() - started))
context.free()
