"""An arm that draws with a pen."""
