"""A MuJoCo tree rebuilt in Pinocchio, as an independent calculation."""

from typing import Any

import mujoco
import numpy as np
import pinocchio as pin

from studio.identification.bodies import read_inertia


def rebuild(model: mujoco.MjModel) -> tuple[Any, dict[str, int]]:
    """Each body has one joint at its origin, or none, and is then welded to its parent's.

    Also gives the frame of each body, by name.
    """
    built, frames, kinds = pin.Model(), {}, mujoco.mjtJoint
    built.gravity.linear = model.opt.gravity.copy()
    carriers = {0: (0, pin.SE3.Identity())}
    for body in map(model.body, range(1, model.nbody)):
        joint, placement = carriers[body.parentid[0]]
        placement = placement * pin.SE3(pin.Quaternion(*body.quat).matrix(), body.pos.copy())
        if body.jntnum[0]:
            kind, axis = int(model.jnt_type[body.jntadr[0]]), model.jnt_axis[body.jntadr[0]].copy()
            if kind == int(kinds.mjJNT_FREE):
                made, placement = pin.JointModelFreeFlyer(), pin.SE3.Identity()
            elif kind == int(kinds.mjJNT_BALL):
                made = pin.JointModelSpherical()
            elif kind == int(kinds.mjJNT_SLIDE):
                made = pin.JointModelPrismaticUnaligned(axis)
            elif np.array_equal(axis, [0, 0, 1]):
                made = pin.JointModelRZ()
            else:
                made = pin.JointModelRevoluteUnaligned(axis)
            joint, placement = built.addJoint(joint, made, placement, body.name), pin.SE3.Identity()
        inertia = pin.Inertia.FromDynamicParameters(read_inertia(model, body.name))
        built.appendBodyToJoint(joint, inertia, placement)
        frames[body.name] = built.addBodyFrame(body.name, joint, placement, 0)
        carriers[body.id] = joint, placement
    return built, frames
