"""The training path of forests and bagged trees. `fitting` puts its steps in order."""
