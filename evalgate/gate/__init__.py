"""From runs to one verdict."""
