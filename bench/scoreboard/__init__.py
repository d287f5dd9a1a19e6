"""Times bintally beside its peers and the floor, and checks every answer."""
