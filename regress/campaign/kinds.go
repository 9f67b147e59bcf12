package main

import "math/rand/v2"

// source gives a loader the workload, a share at a time.
type source interface {
	// lines are those of the control file.
	lines() []string
	// feed puts a share at the loader's hand.
	feed(share int)
}

// target is looked at from outside, while no loader runs.
type target interface {
	lines() []string
	// check compares what it holds with all of the workload.
	check() error
}

// restarter is a source or a target whose server can be restarted.
type restarter interface {
	// crash may be called at a step.
	crash()
	comeBack()
}

// end is what sources and targets have in common.
type end struct {
	name string
	// linked says that the loader reaches it over a connection, and restarts that it is a restarter.
	linked, restarts bool
	// server is the one that it shares with other rounds.
	server server
}

type sourceKind struct {
	end
	open func(*round) source
	// live is a database, which can load tables and knows only today's definitions.
	live bool
	// forgets says that it gives up what the loader has acknowledged.
	forgets bool
}

type targetKind struct {
	end
	open func(*round) target
	// keepsPosition says that the position is not in the state folder.
	keepsPosition bool
	// local says that it is on the loader's disk.
	local bool
	// fences says that a loader with another state folder shuts out the first.
	fences bool
	// tables says that it holds rows and not messages, and keyed that a changed key would give two messages.
	tables, keyed bool
}

type faultKind struct {
	name string
	// weight is how often it comes, beside the others that fit.
	weight int
	fits   func(pair) bool
	// strike runs the loader under the fault, and reports whether that hit it.
	strike func(*round, *rand.Rand) bool
}

func sources() []sourceKind {
	return []sourceKind{redoSource(), logMinerSource(), savedSource(), xstreamSource(), queueSource(), topicSource()}
}

func targets() []targetKind {
	return []targetKind{
		fileTarget(), finishedFilesTarget(), queueTarget(), apiTarget(),
		kafkaTarget("Flush", anyPart), kafkaTarget("Transaction", onlyWhole), kafkaTarget("ExactlyOnce", never), topicTarget(),
		sqliteTarget(), postgresTarget(), mariaDBTarget(), sqlServerTarget(), oracleTarget(),
	}
}

func faults() []faultKind {
	kinds := []faultKind{killAtRandom(), killAtStep(), fullDisk(), powerLoss(), deletedState(), damagedState(), twin(), rival(), pause()}
	for _, at := range []place{atSource, atTarget} {
		kinds = append(kinds, cut(at), stall(at), halfOpen(at), restart(at))
	}
	return kinds
}

func always(pair) bool { return true }
