"""Everything Qt, one panel a file."""
