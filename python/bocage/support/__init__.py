"""Small things that know nothing of trees."""
