package wire

import (
	"strings"

	"github.com/minkedb/minke/internal/op"
)

var errMalformed = op.Errorf(op.DoNotRetry, "the message is not well-formed protobuf")

// exceptionText starts with the class, as a Java stack trace does: some clients look for it there.
func exceptionText(class op.Class, err error) []byte {
	return []byte(string(class) + ": " + strings.ToValidUTF8(err.Error(), "\uFFFD"))
}

// exception appends the ExceptionResponse that fails a whole call.
func (b *builder) exception(number uint64, err error) {
	class := op.ClassOf(err)
	start := b.begin(number)
	b.bytes(1, []byte(class))
	b.bytes(2, exceptionText(class, err))
	b.flag(5, !class.Retried())
	b.ifSet(6, class == op.CallQueueTooBig)
	b.end(start)
}

// failure appends the pair that fails a part of a Multi.
func (b *builder) failure(number uint64, err error) {
	class := op.ClassOf(err)
	b.pair(number, []byte(class), exceptionText(class, err))
}

// exception reads either form: both start with the class and the text.
func (f *fields) exception() error {
	class, text := f.pair()
	return Exception(string(class), string(text))
}

// Exception returns the error for a Java exception, without the class and stack trace that its text may hold.
func Exception(class, text string) error {
	text, _, _ = strings.Cut(text, "\n\tat ")
	for text = strings.TrimSpace(text); strings.HasPrefix(text, class+": "); {
		text = text[len(class)+2:]
	}
	return op.Errorf(op.Class(class), "%s", text)
}
