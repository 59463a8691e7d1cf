"""The registry of a site's pages: load it, build the discovery files, compare the live site."""
