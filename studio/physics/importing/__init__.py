"""URDF, xacro and MJCF files, turned into one self-contained model."""
