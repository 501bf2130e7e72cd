"""The web page that shows and drives the open scene, and its server. No Qt."""
