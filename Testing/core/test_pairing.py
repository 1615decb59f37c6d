import dataclasses

import pytest

from sonocut import SonoCutError
from sonocut.kinds import Organ
from sonocut.model.exam import Exam
from sonocut.model.lesion import Lesion
from sonocut.workflow.assessing import assess_exam
from sonocut.workflow.pairing import pair_exams
from Testing.exams import nodule, oval


def exam_of(*names, organ=Organ.NODULE):
    return Exam(tuple(Lesion(name, organ, ()) for name in names))


def partners(exam):
    return [lesion.earlier and lesion.earlier.name for lesion in exam.lesions]


def test_a_follow_up_says_what_grew_what_is_new_and_what_is_gone():
    earlier = Exam((nodule("Left 1", 10, 8, 12), nodule("Left 2", 6, 5, 6)))
    exam = pair_exams(Exam((nodule("Right 1", 7, 5, 6), nodule(" left1", 13, 10.5, 12))), earlier)
    findings = assess_exam(exam)
    new, grown = findings.lesions
    assert (findings.new, findings.not_found, new.growth) == ((new,), (earlier.lesions[1],), None)
    assert grown.lesion.tracking_id == earlier.lesions[0].tracking_id
    assert [change.difference for change in grown.growth.diameters] == pytest.approx([3, 2.5, 0], abs=0.21)
    assert grown.growth.significant


def test_a_first_exam_has_nothing_new():
    assert assess_exam(Exam((nodule("Left 1", 10, 8, 12),))).new == ()


def test_explicit_pairs_come_before_names():
    exam = pair_exams(exam_of("A", "B", "C", "D"), exam_of("A", "B", "C", "D"), {"A": "B", "C": None})
    assert partners(exam) == ["B", None, None, "D"]


def test_a_lesion_that_is_unpaired_again_gives_the_tracking_id_back():
    earlier = exam_of("A")
    exam = pair_exams(pair_exams(exam_of("A", "B"), earlier), earlier, {"B": "A"})
    assert [lesion.tracking_id == earlier.lesions[0].tracking_id for lesion in exam.lesions] == [False, True]


@pytest.mark.parametrize(
    ("earlier", "pairs", "cause"),
    [
        (exam_of("A"), {"A": "X"}, "The earlier exam has no lesion named X. It has: A"),
        (exam_of("A"), {"X": "A"}, "This exam has no lesion named X"),
        (exam_of("A"), {"A": "A", "B": "A"}, "cannot both be"),
        (exam_of("A", "A"), {}, "2 lesions named A"),
        (exam_of("A", organ=Organ.FIBROID), {}, "is a fibroid"),
    ],
)
def test_pairs_that_cannot_be_are_refused(earlier, pairs, cause):
    with pytest.raises(SonoCutError, match=cause):
        pair_exams(exam_of("A", "B"), earlier, pairs)


def test_another_patients_exam_is_no_earlier_one():
    def exam_for(patient):
        view = oval(8, 10)
        image = dataclasses.replace(view.image, scan=dataclasses.replace(view.image.scan, patient=patient))
        return Exam((Lesion("A", Organ.NODULE, (dataclasses.replace(view, image=image),)),))

    with pytest.raises(SonoCutError, match="different patients"):
        pair_exams(exam_for("1"), exam_for("2"))
