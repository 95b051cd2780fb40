// The members of each struct that is sent or stored. A new member goes into its struct's list here.
#pragma once

#include "explorer/protocol/codec.hpp"

namespace heddle::codec {

HEDDLE_FIELDS(SourceLine, file, directory, line, function);

HEDDLE_FIELDS(Orders, order, onFailure);
HEDDLE_FIELDS(OrderSite, path, line, kind, written);
HEDDLE_FIELDS(OrderAssignment, chosen, othersAreSeqCst);
HEDDLE_FIELDS(Settings, model, reduction, strategy, switchAt, races, threadOrder, preemptions, disabled,
              spurious, seed, iterations, maxSteps, stackBytes, stateBytes, stepSeconds, keepGoing,
              graphsFile, simulate, traceFile, seedGiven, iterationsGiven, maxStepsGiven, simulatedFaults,
              stalls, patience, reuse, orders, scriptFormat, ignoresLeaks, ignoresExit, suppressions);

HEDDLE_FIELDS(Argument, name, number, text);
HEDDLE_FIELDS(Statement, verb, arguments, comment, line);
HEDDLE_FIELDS(Script, test, settings, facts, programArguments, statements);

HEDDLE_FIELDS(ClusterEvent, kind, microseconds, node, peer, groups, message, fields);
HEDDLE_FIELDS(LibraryFrame, where, isStandard);
HEDDLE_FIELDS(StoryStep, where, text, source, link, stale, fails, event, decisive, frames, unsynchronised);
HEDDLE_FIELDS(StoryTurn, actor, steps, isEpilogue);
HEDDLE_FIELDS(Note, where, text, step, frames);
HEDDLE_FIELDS(Violation, kind, message, where, notes, story, script, scriptPath, minimal, alsoUnderSc, output,
              nodes, initialFields, schedulerLines, cause, shortStory, foldedSteps, minimalWithout, frames);
HEDDLE_FIELDS(Tally::Goal, where, expression, met);
HEDDLE_FIELDS(Tally, executions, blocked, dropped, goals, assumptions, caveats, limits, states, pruned,
              deepening, metWeakReads, metSpuriousEvents, orderSites);
HEDDLE_FIELDS(BranchPoint, where, alternatives, choice);
HEDDLE_FIELDS(Savings, bySequentialConsistency, byNoSpuriousEvents);
HEDDLE_FIELDS(OrderChange, where, kind, onFailure, from, to);
HEDDLE_FIELDS(OrderAdvice, kind, changes, verdict, remainingKind, remaining, remarks, minimal, sites,
              searches);
HEDDLE_FIELDS(TestResult, name, verdict, settings, tally, seconds, error, violations, estimatedExecutions,
              branchPoints, workers, coordinatorSeconds, samples, spentBudget, coveredPreemptions,
              checkpointed, orders, handOver, savings, stateSearchEndedRun);

HEDDLE_FIELDS(Work, frontier, firstSeed, seeds);
HEDDLE_FIELDS(Finding, kind, where, plan);
HEDDLE_FIELDS(Assignment, test, settings);

HEDDLE_FIELDS(request::Probe, otherSteps, mayChangeFiles);
HEDDLE_FIELDS(request::Explore, work, facts, seconds, executions, known, longestSeconds, helpers,
              mayGetHelpers, mayChangeFiles);
HEDDLE_FIELDS(request::Estimate, work, facts, seconds, namesBranches);
HEDDLE_FIELDS(request::Minimise, finding, facts, seconds);
HEDDLE_FIELDS(request::Replay, script, stopForDebugger, seconds);

HEDDLE_FIELDS(reply::Greeting, version);
HEDDLE_FIELDS(request::List, mayAwaitTest);
HEDDLE_FIELDS(reply::Tests, names, awaitsTest);
HEDDLE_FIELDS(reply::Fingerprint, hash, settings, steps, changesFiles);
HEDDLE_FIELDS(reply::Progress, tally, rest, findings, facts, fallback);
HEDDLE_FIELDS(reply::Forecast, executions, branchPoints, savings);
HEDDLE_FIELDS(reply::Shrunk, script, minimal, alsoUnderSc, minimalWithout);
HEDDLE_FIELDS(reply::Replayed, violations, tally);
HEDDLE_FIELDS(reply::Failure, message, scriptLine);

}  // namespace heddle::codec
