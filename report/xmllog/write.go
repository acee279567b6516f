// Package xmllog writes and reads IPM's XML log.
package xmllog

import "goipm/report/profile"

// AppendHeader appends what precedes the first rank.
func AppendHeader(dst []byte, job *profile.Job) []byte { return dst }

// AppendRank appends one <task>. A terse one has no table entries.
func AppendRank(dst []byte, r *profile.Rank, terse bool) []byte { return dst }

// AppendFooter appends what follows the last rank: the sites of s that have
// been resolved, and the warnings that are about no rank.
func AppendFooter(dst []byte, s *profile.Summary) []byte { return dst }
