package differential;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Cuts a difference down to a few simple calls, for as long as it is allowed. Each attempt needs new tables. */
final class Shrinker {
  private final Trial.Servers servers;
  private final long deadline;
  private Trial.Difference smallest;

  Shrinker(Trial.Servers servers, Trial.Difference difference, int seconds) {
    this.servers = servers;
    this.smallest = difference;
    this.deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
  }

  Trial.Difference shrink() throws IOException, InterruptedException {
    keepOneRow();
    for (int chunk = smallest.calls().size() / 2; chunk > 0; chunk = Math.min(chunk, smallest.calls().size()) / 2) {
      for (int from = 0; from < smallest.calls().size() - 1 && inTime(); ) {
        List<Step> steps = new ArrayList<>(smallest.steps());
        steps.subList(from, Math.min(from + chunk, steps.size() - 1)).clear();
        if (!attempt(smallest.schema().dealt, steps)) from += chunk;
      }
    }
    for (int i = 0; i < smallest.schema().dealt.size(); i++) {
      for (List<Integer> simpler : simpler(smallest.schema().dealt, i)) {
        if (attempt(simpler, smallest.steps())) break;
      }
    }
    return smallest;
  }

  /**
   * Simplifies the last call, if it is a read, on the tables that showed the difference. That needs no new ones,
   * so it comes first.
   */
  static Trial.Difference simplifyRead(Trial trial, Trial.Difference difference) throws InterruptedException {
    for (int i = 0; last(difference).kind().onlyReads() && i < last(difference).choices().fixed().size(); i++) {
      List<Integer> choices = last(difference).choices().fixed();
      for (List<Integer> simpler : simpler(choices, i)) {
        Trial.Difference found = trial.play(List.of(last(difference).with(simpler)));
        if (found != null && weight(found) < weight(difference)) {
          difference = found;
          i = -1;
          break;
        }
      }
    }
    return difference;
  }

  private static Step last(Trial.Difference difference) {
    return difference.calls().get(difference.calls().size() - 1).step();
  }

  private static int weight(Trial.Difference difference) {
    return difference.calls().get(difference.calls().size() - 1).words().length();
  }

  /** Returns the choices with the one at an index zeroed, and with a few more dropped, which it may have led to. */
  private static List<List<Integer>> simpler(List<Integer> choices, int index) {
    List<List<Integer>> variants = new ArrayList<>();
    for (int dropped = 0; choices.get(index) != 0 && dropped < 4 && index + dropped < choices.size(); dropped++) {
      List<Integer> variant = new ArrayList<>(choices);
      variant.subList(index, index + dropped).clear();
      variant.set(index, 0);
      variants.add(variant);
    }
    return variants;
  }

  /** Most differences need only the calls on the row where they show. */
  private void keepOneRow() throws IOException, InterruptedException {
    int at = smallest.expected().mismatch(smallest.seen());
    for (Answer answer : List.of(smallest.expected(), smallest.seen())) {
      String row = at < answer.lines.size() ? answer.lines.get(at).split(" ")[0] : "";
      if (!row.startsWith("'") && at > 0) row = answer.lines.get(at - 1).split(" ")[0];
      if (row.startsWith("'") && attempt(smallest.schema().dealt, callsOn(row))) return;
    }
  }

  private List<Step> callsOn(String quotedRow) {
    List<Step> steps = new ArrayList<>();
    for (Trial.Call call : smallest.calls().subList(0, smallest.calls().size() - 1)) {
      boolean onRows = call.words().contains("'") && call.step().kind() != Step.Kind.SPLIT;
      if (!onRows || Arrays.asList(call.words().split(" ")).contains(quotedRow)) steps.add(call.step());
    }
    steps.add(last(smallest));
    return steps;
  }

  private boolean inTime() {
    return System.nanoTime() < deadline;
  }

  private boolean attempt(List<Integer> schema, List<Step> steps) throws IOException, InterruptedException {
    if (!inTime()) return false;
    try (Trial trial = new Trial(servers, new Dice.Choices(0, schema), new Trial.Tally())) {
      Trial.Difference found = trial.play(steps);
      if (found != null) smallest = simplifyRead(trial, found);
      return found != null;
    }
  }
}
