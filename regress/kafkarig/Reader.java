import java.io.*;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Utils;

/**
 * Reads topics with Kafka's own consumer. Each line of input lists topics. The
 * answer is their committed messages and then an end mark, as consume.go reads them.
 */
public class Reader {
    public static void main(String[] args) throws Exception {
        var in = new BufferedReader(new InputStreamReader(System.in));
        var out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16));
        for (String line; (line = in.readLine()) != null; ) {
            var topics = line.isEmpty() ? List.<String>of() : List.of(line.split(" "));
            read(args[0], topics, out);
            out.writeInt(-1);
            out.flush();
        }
    }

    static void read(String address, List<String> topics, DataOutputStream out) throws Exception {
        var counts = new TreeMap<String, Integer>();
        try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", address))) {
            // A commit is answered before its markers are written, and until then its messages are hidden.
            var ending = new ListTransactionsOptions().filterStates(List.of(
                TransactionState.PREPARE_COMMIT, TransactionState.PREPARE_ABORT, TransactionState.PREPARE_EPOCH_FENCE));
            while (!admin.listTransactions(ending).all().get().isEmpty()) {
                Thread.sleep(5);
            }
            var names = new HashSet<>(admin.listTopics().names().get());
            if (!topics.isEmpty()) {
                names.retainAll(topics);
            }
            admin.describeTopics(names).allTopicNames().get().forEach((name, t) -> counts.put(name, t.partitions().size()));
        }
        var partitions = new ArrayList<TopicPartition>();
        counts.forEach((topic, count) -> {
            for (int i = 0; i < count; i++) {
                partitions.add(new TopicPartition(topic, i));
            }
        });
        if (partitions.isEmpty()) {
            return;
        }
        Map<String, Object> settings = Map.of("bootstrap.servers", address, "isolation.level", "read_committed",
            "auto.offset.reset", "earliest", "allow.auto.create.topics", false, "fetch.max.wait.ms", 10,
            "max.poll.records", 10000, "enable.metrics.push", false);
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(partitions);
            var ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
                for (var record : consumer.poll(Duration.ofMillis(20))) {
                    if (record.offset() < ends.get(new TopicPartition(record.topic(), record.partition()))) {
                        write(record, counts.get(record.topic()), out);
                    }
                }
            }
        }
    }

    static void write(ConsumerRecord<byte[], byte[]> record, int partitions, DataOutputStream out) throws IOException {
        write(record.topic().getBytes(), out);
        out.writeInt(record.partition());
        out.writeInt(record.key() == null ? -1 : Utils.toPositive(Utils.murmur2(record.key())) % partitions);
        out.writeLong(record.offset());
        write(record.key(), out);
        write(record.value(), out);
        for (var header : record.headers()) {
            write(header.key().getBytes(), out);
            write(header.value(), out);
        }
        out.writeInt(-1);
    }

    static void write(byte[] bytes, DataOutputStream out) throws IOException {
        out.writeInt(bytes == null ? -1 : bytes.length);
        if (bytes != null) {
            out.write(bytes);
        }
    }
}
