"""The Segment Editor effect. A drag goes through these files in turn:

registering, sonocut_effect   what Slicer loads at start-up
session                       the active effect, between the mouse, the options and the work
gesture, sketch               mouse events become a mark, which is drawn while it is made
marks                         a mark becomes a prompt on one frame, or in the volume
target                        the selected segment, with its outline and the lesion that it may be
proposing                     the segment's new outline, from `sonocut.workflow.outlining`
applying, voxels, frames      it is written through Segment Editor, which masks it and can undo it
options, handover             the widgets, and the way into a module
"""
