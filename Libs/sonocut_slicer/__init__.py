"""What the two Slicer modules share. It translates between Slicer's nodes and `sonocut`, which does the work.

Each folder imports only those before it:

    mrml      helpers for any MRML node
    store     SonoCut's records in the scene
    images    a volume node as a frame, a volume, a sequence or a stack
    scene     from the records to the model and back
    display   what is drawn for a lesion, and the follower that keeps it current
    logic     the user's actions
    panel     the widgets
    effect    the Segment Editor effect
"""
