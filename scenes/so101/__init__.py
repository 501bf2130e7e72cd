"""The SO-101 arm, with a block to put in a bin."""
