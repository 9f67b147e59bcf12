package broker

import (
	"errors"
	"fmt"
	"strings"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"
)

// CodeOf returns the code of the client's error in err's chain.
func CodeOf(err error) kafka.ErrorCode {
	cause, _ := errors.AsType[kafka.Error](err)
	return cause.Code()
}

// IsDenial reports whether the user lacks a right.
func IsDenial(code kafka.ErrorCode) bool {
	switch code {
	case kafka.ErrTopicAuthorizationFailed, kafka.ErrClusterAuthorizationFailed, kafka.ErrTransactionalIDAuthorizationFailed:
		return true
	}
	return false
}

// IsPassing lists the faults that a cluster gets over by itself. The client's
// own flags are set only on the errors of transaction calls.
func IsPassing(code kafka.ErrorCode) bool {
	switch code {
	case kafka.ErrTransport, kafka.ErrAllBrokersDown, kafka.ErrResolve, kafka.ErrTimedOut, kafka.ErrTimedOutQueue,
		kafka.ErrMsgTimedOut, kafka.ErrRequestTimedOut, kafka.ErrNetworkException, kafka.ErrBrokerNotAvailable,
		kafka.ErrLeaderNotAvailable, kafka.ErrNotLeaderForPartition, kafka.ErrReplicaNotAvailable, kafka.ErrNotController,
		kafka.ErrNotEnoughReplicas, kafka.ErrNotEnoughReplicasAfterAppend, kafka.ErrKafkaStorageError,
		kafka.ErrOffsetNotAvailable, kafka.ErrFencedLeaderEpoch, kafka.ErrUnknownLeaderEpoch, kafka.ErrUnknownProducerID,
		kafka.ErrThrottlingQuotaExceeded, kafka.ErrUnknownTopicOrPart, kafka.ErrInvalidMsg, kafka.ErrDestroyBroker:
		return true
	}
	return false
}

// Brokers returns their addresses, with commas between them.
func (s *Settings) Brokers() string { return s.common["bootstrap.servers"].(string) }

// Grant returns the command by which an administrator gives the user these operations. resource is a flag of that command.
func (s *Settings) Grant(resource, name string, operations ...string) string {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	return fmt.Sprintf("kafka-acls.sh --bootstrap-server %s --command-config ADMIN.properties --add --allow-principal %s --operation %s %s %s",
		s.Brokers(), quote(s.Principal()), strings.Join(operations, " --operation "), resource, quote(name))
}
