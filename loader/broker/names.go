package broker

import (
	"slices"
	"strconv"
	"strings"
)

// treatment says what becomes of a property that Java's clients know.
type treatment uint8

const (
	// passed goes to librdkafka.
	passed treatment = iota + 1
	// tuned goes there too, but a number that librdkafka would refuse leaves its default.
	tuned
	// converted is read by the code for stores and logins.
	converted
	// forRegistry is read for Avro, and never goes to librdkafka.
	forRegistry
	noted
	refused
)

// rule is one row of the translation table.
type rule struct {
	// names are Java's, with spaces between them. One that ends in * is a prefix.
	names string
	does  treatment
	// to is librdkafka's name, and value its value, where they differ.
	to    string
	value func(string) string
	// why is said of a noted or refused property, and cure of a refused one.
	why, cure string
	// harmless are the values, or last parts of class names, for which a refused property is only noted.
	harmless []string
}

const (
	noEquivalent = "has no equivalent"
	weakens      = "would let messages be lost, doubled or reordered"
	needsJava    = "needs Java code, which this loader cannot run"
	removeLine   = "remove the line"
)

// rules is the translation table. The first row that fits a name holds.
func rules() []rule {
	return []rule{
		{does: passed, names: "security.protocol sasl.mechanism client.id client.rack compression.type transaction.timeout.ms " +
			"delivery.timeout.ms retries max.in.flight.requests.per.connection metadata.recovery.strategy " +
			"sasl.oauthbearer.token.endpoint.url sasl.oauthbearer.scope sasl.oauthbearer.sub.claim.name"},
		{does: passed, names: "acks enable.idempotence", value: strings.ToLower},
		{does: passed, names: "client.dns.lookup", value: replacing("default", "use_all_dns_ips")},
		{does: passed, names: hostCheck, value: replacing("", "none")},
		{does: passed, names: "max.request.size", to: messageBytes},
		{does: passed, names: "buffer.memory", to: queueKBytes, value: kibibytes},
		{does: passed, names: "sasl.oauthbearer.client.credentials.client.id", to: oauthClient},
		{does: passed, names: "sasl.oauthbearer.client.credentials.client.secret", to: oauthSecret},
		{does: tuned, names: "batch.size linger.ms request.timeout.ms metadata.max.age.ms retry.backoff.ms retry.backoff.max.ms " +
			"reconnect.backoff.ms reconnect.backoff.max.ms connections.max.idle.ms socket.connection.setup.timeout.ms " +
			"metadata.recovery.rebootstrap.trigger.ms"},
		{does: tuned, names: "send.buffer.bytes", to: "socket.send.buffer.bytes", value: replacing("-1", "0")},
		{does: tuned, names: "receive.buffer.bytes", to: "socket.receive.buffer.bytes", value: replacing("-1", "0")},

		{does: converted, names: jaasConfig + " " + storeNames},
		{does: forRegistry, names: "schema.registry.* basic.auth.* bearer.auth.* auto.register.schemas use.latest.version " +
			"use.schema.id key.subject.name.strategy value.subject.name.strategy"},

		{does: noted, names: "bootstrap.servers metadata.broker.list", why: "gives way to kafka~connect"},
		{does: noted, names: "transactional.id", why: "might shut out the program that this file was made for; kafka~transactional_id sets the loader's"},
		{does: noted, names: "key.serializer value.serializer serializer.class key.serializer.class", why: "gives way to the format on the output line"},
		{does: noted, names: "allow.auto.create.topics", why: "gives way to kafka~create"},
		{does: noted, why: "is for consumers", names: "auto.commit.* auto.offset.reset check.crcs default.api.timeout.ms enable.auto.commit " +
			"exclude.internal.topics fetch.* group.* heartbeat.interval.ms isolation.level key.deserializer value.deserializer " +
			"max.partition.fetch.bytes max.poll.* partition.assignment.strategy session.timeout.ms share.* specific.avro.reader"},
		{does: noted, why: "is for Kerberos, which is not used", names: "sasl.kerberos.*"},
		{does: noted, why: "is for brokers", names: "ssl.client.auth sasl.enabled.mechanisms sasl.mechanism.inter.broker.protocol " +
			"security.inter.broker.protocol principal.builder.class zookeeper.* bootstrap.controllers"},
		{does: noted, why: noEquivalent + "; OpenSSL's defaults hold", names: "ssl.protocol ssl.enabled.protocols ssl.cipher.suites ssl.provider " +
			"ssl.keymanager.algorithm ssl.trustmanager.algorithm ssl.secure.random.implementation"},

		{does: refused, names: "partitioner.class", harmless: []string{"DefaultPartitioner"}, why: needsJava,
			cure: removeLine + "; each key goes where Java's default partitioner would put it"},
		{does: refused, names: "partitioner.ignore.keys", harmless: []string{"false"}, why: weakens, cure: removeLine},
		{does: refused, names: "transaction.two.phase.commit.enable", harmless: []string{"false"},
			why: "would leave transactions to an outside coordinator", cure: removeLine},
		{does: refused, names: "config.providers*", why: needsJava,
			cure: removeLine + ", and give the secrets in the control file, as in kafka~property~NAME~${file:PATH}"},
		{does: refused, names: "interceptor.classes security.providers ssl.engine.factory.class", harmless: []string{"DefaultSslEngineFactory"},
			why: needsJava, cure: removeLine},
		{does: refused, why: needsJava, cure: loginCure,
			names:    "sasl.client.callback.handler.class sasl.login.callback.handler.class sasl.login.class sasl.oauthbearer.jwt.*",
			harmless: []string{"OAuthBearerLoginCallbackHandler", "DefaultJwtRetriever", "ClientCredentialsJwtRetriever", "DefaultJwtValidator"}},
		{does: refused, names: "sasl.oauthbearer.assertion.file sasl.oauthbearer.assertion.private.key.file",
			why: "is not translated", cure: "give a client id and secret, or use librdkafka's names in kafka~property lines"},

		{does: noted, why: noEquivalent, names: "max.block.ms metric.reporters metrics.* enable.metrics.push auto.include.jmx.reporter " +
			"metadata.max.idle.ms metadata.cluster.check.enable bootstrap.resolve.timeout.ms buffer.memory.allocation.strategy " +
			"socket.connection.setup.timeout.max.ms partitioner.* compression.gzip.level compression.lz4.level compression.zstd.level internal.* " +
			"sasl.login.* sasl.oauthbearer.allow.* sasl.oauthbearer.clock.skew.seconds sasl.oauthbearer.expected.* sasl.oauthbearer.jwks.* " +
			"sasl.oauthbearer.assertion.* sasl.oauthbearer.header.urlencode sasl.oauthbearer.scope.claim.name normalize.schemas " +
			"block.on.buffer.full metadata.fetch.timeout.ms timeout.ms producer.type"},
	}
}

// ruleFor returns the zero rule for a name that is not Java's.
func ruleFor(name string) rule {
	for _, r := range rules() {
		for pattern := range strings.FieldsSeq(r.names) {
			if prefix, open := strings.CutSuffix(pattern, "*"); name == pattern || open && strings.HasPrefix(name, prefix) {
				return r
			}
		}
	}
	return rule{}
}

func (r rule) isHarmless(value string) bool {
	return slices.ContainsFunc(r.harmless, func(word string) bool { return strings.EqualFold(word, className(value)) })
}

func className(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// usualName gives one name to each setting for which librdkafka has several.
func usualName(name string) string {
	switch plain := strings.TrimPrefix(name, "topic."); plain {
	case "sasl.mechanisms":
		return mechanism
	case "compression.codec":
		if plain == name { // a topic's codec is a setting of its own
			return "compression.type"
		}
	case "request.required.acks", "acks":
		return "acks"
	case "message.timeout.ms", deliveryTimeout:
		return deliveryTimeout
	case "message.send.max.retries":
		return "retries"
	case "max.in.flight":
		return inFlight
	case "queue.buffering.max.ms":
		return "linger.ms"
	}
	return name
}

func replacing(java, librdkafka string) func(string) string {
	return func(value string) string {
		if value == java {
			return librdkafka
		}
		return value
	}
}

func kibibytes(bytes string) string {
	n, err := strconv.ParseUint(bytes, 10, 63)
	if err != nil {
		return bytes // refused later, as no whole number
	}
	return strconv.FormatUint((n+1023)>>10, 10)
}
