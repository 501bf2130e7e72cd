"""The types that scenes, controllers, backends and rules are written against."""
