package differential;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Deals the choices that make up one call or schema, and writes down in words what was chosen.
 * Zero is always the simplest choice, so a call shrinks as its choices are zeroed or dropped.
 */
final class Dice {
  /** Timestamps are multiples of this many milliseconds, which leaves days between any of them and a TTL. */
  static final long TICK = 1_000_000_000L;

  /** The choices that were dealt. */
  final List<Integer> dealt = new ArrayList<>();
  private final StringBuilder words = new StringBuilder();
  private final Choices choices;
  private final SplittableRandom random;

  /** The fixed choices or, if those are null, the ones that a seed gives. */
  record Choices(long seed, List<Integer> fixed) {}

  Dice(Choices choices) {
    this.choices = choices;
    this.random = new SplittableRandom(choices.seed());
  }

  int below(int bound) {
    List<Integer> fixed = choices.fixed();
    int at = dealt.size();
    dealt.add(fixed == null ? random.nextInt(bound) : at < fixed.size() ? fixed.get(at) % bound : 0);
    return dealt.get(at);
  }

  boolean oneIn(int n) {
    return below(n) == n - 1;
  }

  /** Like oneIn, and says the word when it comes true. */
  boolean oneIn(int n, String word) {
    boolean chosen = oneIn(n);
    if (chosen) say(word);
    return chosen;
  }

  /** Picks and says a number from least to most. */
  int between(int least, int most) {
    return say(least + below(most - least + 1));
  }

  @SafeVarargs
  final <T> T pick(T... options) {
    return say(options[below(options.length)]);
  }

  /** Picks and says bytes, given as Bytes.toBytesBinary takes them. */
  byte[] bytes(String... options) {
    return quote(options[below(options.length)]);
  }

  byte[] quote(String text) {
    say("'" + text + "'");
    return Bytes.toBytesBinary(text);
  }

  <T> T say(T word) {
    words.append(words.isEmpty() ? "" : " ").append(word);
    return word;
  }

  String words() {
    return words.toString();
  }
}
