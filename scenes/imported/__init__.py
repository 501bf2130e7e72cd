"""Any robot from a URDF, xacro or MJCF file."""
