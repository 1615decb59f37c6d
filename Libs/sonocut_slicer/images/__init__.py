"""A volume node as what it is: a frame, a volume, a sequence or a stack of frames."""
