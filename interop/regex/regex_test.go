//go:build interop

// Package regex compares Minke's regular expressions with Java's, on random patterns and texts.
package regex

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/minkedb/minke/internal/filter/javaregex"
)

var (
	patternPieces = append(strings.Fields(`a b a b A é É 1 _ - . . ^ $ $ * + ? *? ++ {2} {1,2} {0,} | | ( ) ) (?: (?i) (?s) (?m) (?d) (?-i) (?iu:
		(?= (?! (?<=a) (?<!\d) (?> (a|b) (.) \1 [ab] [^a] [a-z&&[^b]] [\w&&\D] []a] [a-] [É-é] [^\s[1]] \d \w \W \s \S \h \v \R \b \B \A \z \Z \n \r
		\Q.\E \Qa* \x61 \u00e9 \0101 \p{L} \p{Lu} \P{Lower} \p{IsAlphabetic} \p{Punct} \p{javaLowerCase} \. \y #`), " ", "\n")
	textPieces = []string{"a", "a", "b", "A", "é", "É", "1", "_", " ", ".", "-", "\n", "\r", "\u0085", "\xff", "\xe4\xb8", "\xed\xa0\x80", "\xf0\x9f"}
)

type trial struct {
	flags   javaregex.Flags
	pattern string
	texts   []string
}

func join(random *rand.Rand, pieces []string, most int) (text string) {
	for range random.IntN(most + 1) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func (t trial) answer() string {
	pattern, err := javaregex.Compile(t.pattern, t.flags)
	if err != nil {
		return "refused"
	}
	matcher, _ := pattern.Matcher("")
	answer := ""
	for _, text := range t.texts {
		found, err := matcher.Find([]byte(text))
		if err != nil {
			return err.Error()
		}
		answer += map[bool]string{true: "1", false: "0"}[found]
	}
	return answer
}

func TestSameAnswersAsJava(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	trials := make([]trial, 30_000)
	var input bytes.Buffer
	for i := range trials {
		flags := javaregex.Flags(random.Int32N(512)&random.Int32N(512)) &^ javaregex.CanonicalEquivalence
		trials[i] = trial{flags: flags, pattern: join(random, patternPieces, 6)}
		fmt.Fprintf(&input, "%d,%x", flags, trials[i].pattern)
		for range 30 {
			text := join(random, textPieces, 4)
			trials[i].texts = append(trials[i].texts, text)
			fmt.Fprintf(&input, ",%x", text)
		}
		input.WriteByte('\n')
	}
	java := exec.Command("java", "Find.java")
	java.Stdin = &input
	output, err := java.Output()
	answers := strings.Fields(string(output))
	if err != nil || len(answers) != len(trials) {
		t.Fatalf("Java gave %d answers: %v", len(answers), err)
	}
	for i, trial := range trials {
		if got := trial.answer(); got != answers[i] {
			t.Errorf("%q with flags %d: got %s, Java %s, for %q", trial.pattern, trial.flags, got, answers[i], trial.texts)
		}
	}
}
