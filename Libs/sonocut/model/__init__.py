"""What the user enters: an `Exam` has `Lesion`s, a lesion has `View`s, and a view lies on an `Image`.

The values are frozen, and hold nothing that can be derived. `sonocut.workflow` derives the rest.
"""
