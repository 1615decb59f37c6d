"""Plans made from an outline. Points are fractional indices of the mask; lengths are in mm."""
