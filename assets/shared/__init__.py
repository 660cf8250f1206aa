"""Keys, resources and the recording of results, for all assets."""
