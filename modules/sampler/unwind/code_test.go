package unwind

import "testing"

func TestCodeReadsMappingsAsOneTextAndKnowsWhatWasAsked(t *testing.T) {
	code := NewCode(func(uint64, []byte) bool { return false }, func() string {
		return "1000-2000 r--p 00000000 08:01 7 /app\n2000-9000 r-xp 00001000 08:01 7 /app\n"
	})
	if !code.Meet(0x2010) || code.Meet(0x8000) {
		t.Error("the executable mapping was not read")
	}
	if code.Rule(0x2010); !code.Known(0x2010) || code.Known(0x8000) {
		t.Error("only the instruction that was asked for should be known")
	}
}
