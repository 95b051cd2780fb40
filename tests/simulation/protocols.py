"""Generates small protocols for generated.cpp, and works out by brute force what they can do."""

import collections
import dataclasses
import itertools
import random

STATES = 3
DOWN = STATES
START, FIRST_MESSAGE, SECOND_MESSAGE, TIMER = INPUTS = range(4)
LEAVE, SET, CANCEL = range(3)
NONE, CRASH, RESTART, INJECT, PARTITION, DROP_NEXT = range(6)
TEST = -1

Reaction = collections.namedtuple("Reaction", "next persists timer sends")
Budget = collections.namedtuple("Budget", "drops duplicates crashes restarts partitions")


@dataclasses.dataclass
class Protocol:
    size: int
    fuel: int
    watched: list
    action: int
    target: int
    remembers: bool  # Nodes write a history variable, which the rule reads in place of its second node.
    stops: bool
    fifo: bool
    budget: Budget
    reactions: dict

    def arguments(self, forbidden=-1):
        words = [forbidden, self.size, self.fuel, *self.watched, self.action, self.target, self.remembers,
                 self.stops, self.fifo, *self.budget]
        for alternatives in self.reactions.values():
            words.append(len(alternatives))
            for reaction in alternatives:
                words += [*reaction[:3], len(reaction.sends), *itertools.chain(*reaction.sends)]
        return [int(word) for word in words]


def generate(seed):
    dice = random.Random(seed)
    size = dice.choice([2, 3, 3, 4])
    targets = [dice.sample(range(size), dice.choice([1, 1, 2])) for _ in range(size)]

    def reaction(node):
        sends = [(dice.choice(targets[node]), dice.choice([FIRST_MESSAGE, SECOND_MESSAGE]))
                 for _ in range(dice.choice([0, 0, 1, 1, 2]))]
        return Reaction(dice.randrange(STATES), dice.random() < 0.4,
                        dice.choices([LEAVE, SET, CANCEL], [6, 2, 1])[0], sends)

    def rarely(most=1):
        return dice.randint(1, most) if dice.random() < 0.25 else 0

    crashes = rarely(2)
    return Protocol(
        size, dice.choice([1, 2, 2, 3]), [dice.randrange(size), dice.randrange(size)], rarely(DROP_NEXT),
        dice.randrange(size), seed % 4 == 3, dice.random() < 0.5, dice.random() < 0.4,
        Budget(rarely(2), rarely(), crashes, dice.randint(0, crashes), rarely() * dice.randrange(2)),
        {key: [reaction(key[0]) for _ in range(dice.choice([1, 1, 1, 2]))]
         for key in itertools.product(range(size), range(STATES), INPUTS)})


@dataclasses.dataclass
class Node:
    status: str = "starting"
    state: int = 0
    disk: int = 0
    clock: int = 0
    timers: tuple = ()  # Of (number, deadline, fuel).
    timers_set: int = 0
    sent: int = 0
    doomed: int = 0
    history: tuple = ()


class World:
    """One partial execution. Two are the same trace if each node has the same history."""

    def __init__(self, protocol):
        self.protocol = protocol
        self.nodes = [Node() for _ in range(protocol.size)]
        self.mail = ()  # Of (sender, serial, receiver, input, fuel).
        self.left = protocol.budget
        self.acts = protocol.action != NONE
        self.apart = self.cut_off = frozenset()
        self.cost = (0, 0)
        self.writers = 0

    def copy(self):
        world = World.__new__(World)
        world.__dict__.update(self.__dict__)
        world.nodes = [Node(**node.__dict__) for node in self.nodes]
        return world

    def note(self, event, node=None):
        for one in self.nodes if node is None else [self.nodes[node]]:
            one.history += (event,)

    def step(self, event, node=None):
        world = self.copy()
        world.note(event, node)
        world.cost = (self.cost[0], self.cost[1] + 1)
        return world

    def spend(self, what, is_fault=True):
        self.left = self.left._replace(**{what: getattr(self.left, what) - 1})
        self.cost = (self.cost[0] + is_fault, self.cost[1])

    def view(self, node):
        return self.nodes[node].state if self.nodes[node].status in ("starting", "up") else DOWN

    def crash(self, node, status):
        self.nodes[node].status, self.nodes[node].timers, self.nodes[node].timers_set = status, (), 0

    def start(self, node):
        self.nodes[node].status, self.nodes[node].state = "up", self.nodes[node].disk
        return self.react(node, START, self.protocol.fuel)

    def react(self, index, given, fuel):
        for choice, reaction in enumerate(self.protocol.reactions[index, self.nodes[index].state, given]):
            world = self.copy()
            world.note(choice, index)
            node = world.nodes[index]
            node.state = reaction.next
            if self.protocol.remembers and reaction.next != 0:
                world.writers = (world.writers * 3 + index + 1) % 4
            if reaction.persists:
                node.disk = reaction.next
            if reaction.timer == CANCEL:
                node.timers = tuple(timer for timer in node.timers if timer[0] != node.timers_set)
            if reaction.timer == SET and fuel > 0:
                node.timers_set += 1
                node.timers += ((node.timers_set, node.clock + 1, fuel - 1),)
            yield from world.send(index, reaction.sends if fuel > 0 else [], fuel - 1)

    def send(self, sender, sends, fuel):
        if not sends:
            yield self
            return
        (receiver, given), rest = sends[0], sends[1:]
        if receiver == 0 and self.nodes[sender].doomed:
            self.nodes[sender].doomed -= 1
            yield from self.send(sender, rest, fuel)
            return
        if any((sender in side) != (receiver in side) for side in (self.apart, self.cut_off)):
            yield from self.send(sender, rest, fuel)
            return
        for copies, fault in [(1, None), (0, "drops"), (2, "duplicates")]:
            if fault and getattr(self.left, fault) == 0:
                continue
            world = self.copy()
            world.note(fault, sender)
            if fault:
                world.spend(fault)
            for _ in range(copies):
                world.nodes[sender].sent += 1
                world.mail += ((sender, world.nodes[sender].sent, receiver, given, fuel),)
            yield from world.send(sender, rest, fuel)

    def act(self):
        action, target = self.protocol.action, self.protocol.target
        self.acts = False
        if action in (CRASH, RESTART):
            self.crash(target, "down")
        if action == INJECT:
            self.mail += ((TEST, 0, target, FIRST_MESSAGE, 1),)
        if action == PARTITION:
            self.apart = frozenset([target])
        if action == DROP_NEXT:
            self.nodes[target].doomed += 1
        return self.start(target) if action == RESTART else [self]

    def due_steps(self):
        for index, node in enumerate(self.nodes):
            if node.status == "starting":
                yield from self.step("start", index).start(index)
            for timer in node.timers:
                if timer[1] <= 1 or not self.protocol.stops:
                    world = self.step(timer, index)
                    world.nodes[index].timers = tuple(other for other in node.timers if other != timer)
                    world.nodes[index].clock = max(node.clock, timer[1])
                    yield from world.react(index, TIMER, timer[2])
        for place, letter in enumerate(self.mail):
            sender, _, receiver, given, fuel = letter
            overtakes = any((other[0], other[2]) == (sender, receiver) for other in self.mail[:place])
            if self.nodes[receiver].status != "starting" and not (overtakes and self.protocol.fifo):
                world = self.step(letter, receiver)
                world.mail = self.mail[:place] + self.mail[place + 1:]
                is_up = self.nodes[receiver].status == "up"
                yield from world.react(receiver, given, fuel) if is_up else [world]
        if self.acts:
            yield from self.step("act").act()

    def placed_steps(self):
        for index, node in enumerate(self.nodes):
            if node.status == "up" and self.left.crashes:
                world = self.step("crash", index)
                world.spend("crashes")
                world.crash(index, "crashed")
                yield world
            if node.status == "crashed" and self.left.restarts:
                world = self.step("restart", index)
                world.spend("restarts", is_fault=False)
                yield from world.start(index)
        if self.cut_off:
            world = self.step("heal")
            world.cut_off = frozenset()
            yield world
        elif self.left.partitions:
            for count in range(1, len(self.nodes)):
                for side in itertools.combinations(range(1, len(self.nodes)), count):
                    world = self.step(side)
                    world.spend("partitions")
                    world.cut_off = frozenset(side)
                    yield world


@dataclasses.dataclass
class Truth:
    traces: int = 0
    pairs: dict = dataclasses.field(default_factory=dict)  # The least (faults, steps) that reach each.
    endings: set = dataclasses.field(default_factory=set)


def brute_force(protocol, limit):
    """Takes every step from every prefix of a trace. None if there are more than `limit` prefixes."""
    truth = Truth()
    seen = set()
    pending = [World(protocol)]

    def reach(world, views):
        pair = views[protocol.watched[0]] * 4 + (world.writers if protocol.remembers
                                                 else views[protocol.watched[1]])
        truth.pairs[pair] = min(truth.pairs.get(pair, world.cost), world.cost)

    while pending:
        world = pending.pop()
        views = [world.view(node) for node in range(protocol.size)]
        reach(world, views)
        due = list(world.due_steps())
        if not due:
            truth.traces += 1
            digits = reversed([world.writers, *views])
            truth.endings.add(sum(digit * 5 ** power for power, digit in enumerate(digits)) % 16)
        for successor in itertools.chain(due, world.placed_steps()):
            trace = (successor.writers, *(node.history for node in successor.nodes))
            if trace not in seen:
                seen.add(trace)
                pending.append(successor)
        if len(seen) > limit:
            return None
    return truth
