package fault_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/skillpm/skillpm/internal/fault"
)

func TestWrappingKeepsKindAndHint(t *testing.T) {
	refusal := fault.Refuse("unsigned").Hint("sign it")
	for _, c := range []struct {
		err  error
		kind fault.Kind
		hint string
	}{
		{io.EOF, fault.Failed, ""},
		{fmt.Errorf("notes: %w", refusal), fault.Refused, "sign it"},
		{fault.New("notes: %w", refusal).Hint("ask"), fault.Refused, "ask"},
		{fault.Usage("notes: %w", refusal), fault.Misused, "sign it"},
	} {
		if kind, hint := fault.KindOf(c.err), fault.HintOf(c.err); kind != c.kind || hint != c.hint {
			t.Errorf("%v: got %d %q, want %d %q", c.err, kind, hint, c.kind, c.hint)
		}
	}
}
