// Package formats keeps samples of what released programs have stored. Its tests have today's
// program go on from each, and refuse each once it is marked as newer.
//
// A folder samples/STORY.COMMIT holds the files and topics that the program of that commit left half way
// through a story. It must never be made anew. To add one, list the commit in the story, build its
// program as DIR/COMMIT, and run
//
//	go test ./regress/formats -run TestRecord -programs DIR
//
// The two other samples were written by the packages under loader/queue, whose own tests read them.
package formats
