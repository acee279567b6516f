package sampler

// Stop implements modules.Stopper: no thread is interrupted any more, and the watcher ends.
func (r *recorder) Stop() { r.Close(nil) }
