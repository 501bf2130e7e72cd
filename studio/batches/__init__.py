"""Many trials at once: in this process, in local workers or on a cluster."""
