"""Makes a program from a seed: one or two episodes among two or three threads, with at most one bug."""

import dataclasses
import random

from episodes import EPISODES


@dataclasses.dataclass
class Program:
    seed: int
    text: str
    episodes: list  # Their names.
    answers: set
    spins: bool


def wrapped(dice, statements):
    """The same statements, perhaps in a function of their own."""
    forms = ["%s", "%s", "[&] { %s }();", "[&]() __attribute__((noinline)) { %s }();"]
    return dice.choice(forms) % statements


def generate(seed):
    dice = random.Random(seed)
    # Consecutive seeds go through all the episodes, once without a bug and once with.
    makers = [EPISODES[seed % len(EPISODES)]]
    episodes = [makers[0](dice, seed // len(EPISODES) % 2 == 1)]
    answers = episodes[0].answers
    if dice.random() < 0.6:
        position = dice.randrange(2)
        makers.insert(position, dice.choice(EPISODES))
        episodes.insert(position, makers[position](dice, False))

    # Every thread takes the episodes in the same order, so none waits for a later one.
    threads = [[] for _ in range(dice.randint(2, 1 + len(episodes)))]
    declarations, checks = [], []
    for number, episode in enumerate(episodes):
        for thread, statements in zip(dice.sample(threads, 2), (episode.first, episode.second)):
            thread.append(wrapped(dice, statements).replace("$", str(number)))
        declarations.append(episode.declarations.replace("$", str(number)))
        checks.append(episode.check.replace("$", str(number)))

    variables = "\n".join(declarations)
    outside, inside = dice.choice([(variables, ""), (f"namespace {{\n{variables}\n}}", ""), ("", variables)])
    others = range(1, len(threads))
    lines = [f"namespace program{seed} {{", outside, f'HEDDLE_TEST("{seed}") {{', inside,
             *(f"const auto body{number} = [&] {{\n" + "\n".join(thread) + "\n};"
               for number, thread in enumerate(threads)),
             *(f"std::thread thread{number}{{Body(&body{number})}};" for number in others),
             "body0();", *(f"thread{number}.join();" for number in others), *checks, "}", "}"]
    return Program(seed, "\n".join(filter(None, lines)) + "\n", [maker.__name__ for maker in makers], answers,
                   any(episode.spins for episode in episodes))
