package waits

import (
	"goipm/record/mpicall"
	"goipm/report/profile"
)

// chain describes the blocking sends and receives by which a delay passes from rank to rank, as in a sweep.
type chain struct {
	// skew is the most that a rank waited at its end. The others wait as long for that rank in their later calls.
	skew profile.Seconds
	// relayed is the part of that which was the transfers of the ranks before it, and so is gone on an ideal network.
	relayed profile.Seconds
}

func (j *job) findChain() (c chain) {
	for _, rank := range j.summary.Timing.Details {
		var waited profile.Seconds
		for i := range rank.Sites {
			if call := mpicall.Lookup(rank.Sites[i].Key.Call); oneWay(call) && call.Kind != mpicall.Send {
				waited += j.bound(call, &rank.Sites[i]).waiting.Sum()
			}
		}
		c.skew = max(c.skew, waited)
	}
	var computing, sending profile.Seconds
	for i := range j.sites {
		if call := mpicall.Lookup(j.sites[i].Key.Call); oneWay(call) && call.Kind == mpicall.Send {
			// The rank at the chain's head computes while the others do, before they receive.
			d, before := j.bound(call, &j.sites[i]), j.sites[i].Before
			computing, sending = computing+profile.Seconds(before.Sum-before.Max), sending+d.time-d.waiting.Sum()-d.open.Sum()
		}
	}
	if sending > 0 && j.ranks > 2 { // a rank's own messages are among its transfers already
		c.relayed = min(c.skew*sending/(sending+computing), sending*profile.Seconds(j.ranks-2)/profile.Seconds(j.ranks))
	}
	return c
}
