"""Whatever the staff and the students do, in any order, no wrong or early total is exported.

The model below shares no code with the ledger. It knows times as whole days after the due date.
"""

import os
import shutil
import tempfile
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from unittest.mock import MagicMock, patch

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from ledger_support import QUESTION, StandIn, command, gradescope_export, save, table, write_course
from nmtkit.grading.fingerprints import seed_fingerprint
from nmtkit.ledger import run

STUDENTS = ["s1", "s2", "s3"]
DUE_DAY = {"padding": 5, "greedy": 15}  # Of one month. Only greedy has written questions.
TITLES = {"padding": "Padding", "greedy": "Greedy decoding"}
LAST_RESUBMISSION = 2

POLICIES = {
    "percent_per_day": [10, 10, 25, 0],
    "free_days": [0, 1, 3],
    "free_days_each": [9, 9, 1],
    "max_days": [9, 9, 2],
}
# Hypothesis's own draws favour the simplest values, so a short run would meet few late uploads.
chance = st.randoms(use_true_random=True)


@dataclass(eq=False)
class Work:
    number: int
    day: int
    score: int
    answer: str
    is_estimate: bool
    is_found: bool = False
    graded_under: int | None = None  # The seed.
    price: int | None = None


@dataclass
class Book:
    """One assignment."""

    work: dict = field(default_factory=lambda: {student: [] for student in STUDENTS})
    roster: set | None = None
    marks: dict = field(default_factory=dict)  # By (student, answer).
    extensions: dict = field(default_factory=dict)
    excused: set = field(default_factory=set)
    granted: set = field(default_factory=set)
    bonuses: dict = field(default_factory=dict)  # By student: the work that it was given for.
    typed: dict = field(default_factory=dict)  # Grades that a person put into Canvas.
    prices: dict = field(default_factory=dict)  # By a fault's id.


class Model:
    def __init__(self):
        self.books = {name: Book() for name in DUE_DAY}
        self.seed, self.late, self.attempt, self.resubmits = 1, {}, "standard", False

    def found(self, name, student):
        return [work for work in self.books[name].work[student] if work.is_found]

    def is_settled(self, work):
        return work.graded_under == self.seed and (not work.is_estimate or work.price is not None)

    def scores(self, work):
        """What it may turn out to be worth."""
        if not self.is_settled(work):
            return [0, 100] if work.graded_under != self.seed else [work.score, 100]
        return [100 - work.price if work.is_estimate else work.score]

    def counting(self, name, student, scores, left):
        """The attempt that counts, its share of points kept, what is withheld, and days used."""
        options, on_time = [], None
        for work, score in zip(self.found(name, student), scores, strict=True):
            days = max(0, work.day - self.books[name].extensions.get(student, 0))
            free = min(days, left, self.late["free_days_each"])
            if days and on_time is not None and self.resubmits and work.day <= LAST_RESUBMISSION:
                options.append((work, score, 1, max(0, score - on_time) / 2, 0))
                continue
            lost = (days - free) * self.late["percent_per_day"] / 100
            kept = 0 if days - free > self.late["max_days"] else max(0, 1 - lost)
            on_time = on_time if days else score
            if self.attempt == "standard" and kept == 1:
                options = []
            options.append((work, score, kept, 0, free))
        options = options[-1:] if self.attempt == "latest" else options
        return max(reversed(options), key=lambda one: round(one[1] * one[2] - one[3], 2))

    def outcomes(self, name, student):
        every = product(*map(self.scores, self.found(name, student)))
        cases = product(every, self.days_left(name, student))
        return [(*self.counting(name, student, scores, left), left) for scores, left in cases]

    def days_left(self, name, student):
        granted = sum(student in book.granted for book in self.books.values())
        days, first = self.late["free_days"] + granted, self.books["padding"]
        if name == "padding" or (student in first.excused and student in first.roster):
            return {days}
        if first.roster is None or (
            not self.found("padding", student) and self.is_unfinished("padding")
        ):
            is_absent = first.roster is not None and student not in first.roster
            return {days, days if is_absent else days - min(days, self.late["free_days_each"])}
        if not self.found("padding", student):
            return {days}
        return {left - used for *_, used, left in self.outcomes("padding", student)}

    def is_unfinished(self, name):
        return any(w.graded_under is None for s in STUDENTS for w in self.found(name, s))

    def grades(self, name, student):
        """Every grade that may turn out right. None stands for one that needs a person."""
        book, found = self.books[name], set()
        if student in book.excused:
            found = {"EX"}
        elif not self.found(name, student):
            is_open = self.is_unfinished(name) or book.bonuses.get(student) is not None
            found = {None if is_open else 2 * (student in book.bonuses)}
        for work, score, kept, withheld, *_ in self.outcomes(name, student) if not found else ():
            written = book.marks.get((student, work.answer)) if work.answer else 0
            is_for_other = book.bonuses.get(student, work) is not work
            if written is None or is_for_other or not self.is_settled(work):
                found.add(None)
            else:
                total = (score + written) * kept - withheld + 2 * (student in book.bonuses)
                found.add(round(total, 2))
        return found

    def is_final(self, name, student):
        """Beyond any doubt. The ledger may know more, as when a doubt cannot change a total."""
        grades, book = self.grades(name, student), self.books[name]
        names = ["padding", name] if student not in book.excused else []
        is_settled = all(self.is_settled(w) for one in names for w in self.found(one, student))
        return len(grades) == 1 and None not in grades and is_settled and student not in book.typed


class Term(RuleBasedStateMachine):
    @initialize(rng=chance)
    def begin(self, rng):
        self.home, self.root = Path.cwd(), Path(tempfile.mkdtemp())
        os.chdir(self.root)
        self.model, self.grader, self.uploads = Model(), StandIn(), 0
        self.patch = patch.multiple(run, grade_all=self.grader.grade_all, fork_server=MagicMock())
        self.patch.start()
        self.enrolled, self.last_roster = set(STUDENTS), None
        self.edit_settings(rng)
        self.hand_in_and_grade(rng)

    def teardown(self):
        if hasattr(self, "patch"):
            self.patch.stop()
            os.chdir(self.home)
            shutil.rmtree(self.root)

    @rule(rng=chance)
    def a_few_events(self, rng):
        """As one rule, so that no term goes without some kind of event."""
        events = [self.hand_in_and_grade] * 4 + [self.edit_settings, self.adjust, self.mark] * 2
        for event in rng.choices([*events, self.change_the_roster, self.price_every_fault], k=2):
            event(rng)
        if rng.random() < 0.5:
            self.export_the_term()

    def edit_settings(self, rng):
        model, late = self.model, {name: rng.choice(values) for name, values in POLICIES.items()}
        attempt = rng.choice(["standard", "standard", "best", "latest"])
        model.late, model.attempt, model.resubmits = (
            late,
            attempt,
            (resubmits := rng.random() < 0.3),
        )
        model.seed += rng.random() < 0.25
        lines = {}
        for name, day in DUE_DAY.items():
            again = f"resubmit = {{ until = {time(day + LAST_RESUBMISSION, 23)}, percent = 50 }}"
            lines[name] = f"due = {time(day, 23)}\n{again * resubmits}"
        rules = "\n".join(["[late]", *(f"{key} = {value}" for key, value in late.items())])
        write_course(self.root, f'attempt = "{attempt}"', tables=rules, seed=model.seed, **lines)

    def hand_in_and_grade(self, rng):
        book = self.model.books[name := rng.choice([*DUE_DAY])]
        killed_after = rng.choice([None, None, None, 0, 1])
        for student in rng.sample(STUDENTS, rng.randint(0, 3)):
            wait, score = rng.choice([0, 0, 1, 2]), rng.choice([100, 85, 60, 0])
            answer, is_estimate = rng.choice(["", "", "Because.", "No idea."]), rng.random() < 0.25
            own = book.work[student]
            if student in (book.roster or ()) or (book.roster is None and student in self.enrolled):
                self.uploads += 1
                day = min(9, (own[-1].day if own else 0) + wait)
                answer = answer * (name == "greedy")
                own.append(Work(self.uploads, day, score, answer, is_estimate and score < 100))
        if active := {student: own[-1] for student, own in book.work.items() if own}:
            self.grade(name, active, killed_after)

    def grade(self, name, active, killed_after):
        """Gradescope's export has each student's last upload, and no other."""
        book, export = self.model.books[name], []
        for student, work in active.items():
            said = {"score": work.score, "answer": work.answer}
            said |= {"is_estimate": True} if work.is_estimate else {}
            minute, second = divmod(work.number, 60)
            when = f"2020-10-{DUE_DAY[name] + work.day:02} 12:{minute:02}:{second:02} Z"
            export.append((work.number, when, [student], said))
            work.is_found = True
        shutil.rmtree("export", ignore_errors=True)
        needs_roster = book.roster is None and self.last_roster != self.enrolled
        roster = ["--roster", self.canvas_export()] if needs_roster else []
        book.roster = book.roster or set(self.enrolled)
        self.grader.graded, self.grader.interrupt_after = [], killed_after
        ran = command("grade", name, gradescope_export("export", *export), *roster)
        assert ran.status in (0, 130), ran.text
        for student in STUDENTS:
            for work in self.model.found(name, student):
                # Which ones a killed run reached is the grader's choice, and not the model's.
                record = Path(f"results/{name}/submission_{work.number}/record.json")
                if ran.status == 0 or (record.exists() and self.is_fresh(record)):
                    work.graded_under = self.model.seed
        self.check_file(name)

    def is_fresh(self, record):
        return seed_fingerprint(self.model.seed) in record.read_text()

    def canvas_export(self):
        self.last_roster = set(self.enrolled)
        header = "Student,ID,SIS User ID,SIS Login ID,Section,Padding (1),Greedy decoding (2)"
        lines = [
            f"Student {one},{one[1]}00,{one},{one}@x,A,"
            + ",".join(str(book.typed.get(one, "")) for book in self.model.books.values())
            for one in sorted(self.enrolled)
        ]
        return save("canvas.csv", header, "Points Possible,,,,,100,108", *lines)

    def change_the_roster(self, rng):
        """A student leaves or comes back, or a person types their grade into Canvas."""
        name, student, types = rng.choice([*DUE_DAY]), rng.choice(STUDENTS[1:]), rng.random() < 0.3
        book = self.model.books[name]
        if book.roster is None:
            return
        if types and student in self.enrolled:
            book.typed[student] = 77.7
        else:
            self.enrolled ^= {student}
        book.roster = set(self.enrolled)
        self.run("report", f"results/{name}", "--roster", self.canvas_export())
        self.check_file(name)

    def mark(self, rng):
        book = self.model.books["greedy"]
        for student in rng.sample(STUDENTS, 2):
            graded = [w for w in self.model.found("greedy", student) if w.graded_under and w.answer]
            book.marks |= {(student, work.answer): rng.randint(0, 4) for work in graded[-2:]}
        lines = [
            f"submission_{first.number},{QUESTION},{given}"
            for (one, answer), given in book.marks.items()
            for first in [w for w in book.work[one] if w.answer == answer and w.graded_under][:1]
        ]
        if lines:
            save("results/greedy/marks/ta.csv", "submission,question,points", *lines)

    def price_every_fault(self, rng):
        model, lines, name, cost = self.model, [], rng.choice([*DUE_DAY]), rng.choice([3, 50])
        found = [work for student in STUDENTS for work in model.found(name, student)]
        for work in found:
            if work.is_estimate and work.graded_under == model.seed:
                lines.append(f"f{work.score}-{model.seed},A fault.,{cost}")
        if lines and not model.books[name].prices:
            save(f"results/{name}/marks/lead.csv", "group,name,cost", *dict.fromkeys(lines))
            model.books[name].prices = {line.split(",")[0]: cost for line in lines}
            self.apply_prices()

    def adjust(self, rng):
        name, student = rng.choice([*DUE_DAY]), rng.choice(STUDENTS)
        kind = rng.choice(["extend", "excuse", "grant", "bonus"])
        model, book = self.model, self.model.books[name]
        if student not in (book.roster or ()):
            return
        if kind == "extend":
            book.extensions[student] = 2
        elif kind == "bonus" and model.is_final(name, student) and student not in book.excused:
            counting = (
                {work for work, *_ in model.outcomes(name, student)}
                if model.found(name, student)
                else {None}
            )
            if len(counting) == 1:
                book.bonuses.setdefault(student, *counting)
        elif kind != "bonus":
            (book.excused if kind == "excuse" else book.granted).symmetric_difference_update(
                {student}
            )
        lines = [f"{s},,{time(DUE_DAY[name] + n, 23)},," for s, n in book.extensions.items()]
        lines += [f"{one},2,,," for one in book.bonuses]
        lines += [f"{one},,,excused," for one in book.excused]
        lines += [f"{one},,,,1" for one in book.granted]
        save(f"results/{name}/adjustments.csv", "submission,points,due,counts,free_days", *lines)
        self.run("report", f"results/{name}")
        self.check_file(name)

    def export_the_term(self):
        books = {name: book for name, book in self.model.books.items() if book.roster is not None}
        if not books:
            return
        self.run("gradebook", "--lms", "canvas", "--out", "term.csv")
        sent = {row["SIS User ID"]: row for row in table(Path("term.csv"))[1:]}
        for student in STUDENTS:
            has_rows = student in self.enrolled and all(student in b.roster for b in books.values())
            assert has_rows or student not in sent
            if has_rows and all(self.model.is_final(name, student) for name in books):
                assert student in sent
        for name in books:
            self.check_totals(name, {student: row[TITLES[name]] for student, row in sent.items()})
            self.check_file(name)

    def run(self, *words):
        ran = command(*words)
        assert ran.status == 0, ran.text

    def check_file(self, name):
        """After a killed run there is no file, which is never wrong."""
        self.apply_prices()
        if (path := Path(f"results/{name}/canvas.csv")).exists():
            sent = {row["SIS User ID"]: row[TITLES[name]] for row in table(path)[1:]}
            roster = self.model.books[name].roster
            assert {s for s in roster if self.model.is_final(name, s)} <= sent.keys() <= roster
            self.check_totals(name, sent)

    def check_totals(self, name, sent):
        for student, cell in sent.items():
            assert student not in self.model.books[name].typed
            assert self.model.grades(name, student) == {cell if cell == "EX" else float(cell)}

    def apply_prices(self):
        for name, book in self.model.books.items():
            for work in (work for student in STUDENTS for work in self.model.found(name, student)):
                price = book.prices.get(f"f{work.score}-{work.graded_under}")
                work.price = price if work.price is None and work.is_estimate else work.price


def time(day, hour):
    return f"2020-10-{day:02}T{hour:02}:00:00Z"


TestAnyOrder = Term.TestCase
TestAnyOrder.settings = settings(
    max_examples=int(os.environ.get("NMTKIT_TERMS", 12)),
    stateful_step_count=12,
    phases=[Phase.generate],  # Shrinking a term takes minutes.
    report_multiple_bugs=False,
)
