package config

// IsOn reports whether text switches on a setting that is 0 or 1.
func IsOn(text string) bool {
	word, _ := Setting{Values: []string{"0", "1"}}.choose(text)
	return word == "1"
}
