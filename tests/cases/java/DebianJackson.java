// classpath: /usr/share/java/jackson-databind.jar:/usr/share/java/jackson-core.jar:/usr/share/java/jackson-annotations.jar
// stress: no
// Reads and writes orders with Jackson: annotated beans, records, a generic envelope and polymorphic payments.
import com.fasterxml.jackson.annotation.*;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.exc.InvalidTypeIdException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.math.BigDecimal;
import java.util.*;

public class DebianJackson {
    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
    @JsonSubTypes({
        @JsonSubTypes.Type(value = Card.class, name = "card"),
        @JsonSubTypes.Type(value = Voucher.class, name = "voucher")})
    sealed interface Payment permits Card, Voucher {}

    record Card(@JsonProperty("last_four") String lastFour, BigDecimal amount) implements Payment {}

    record Voucher(UUID code, int percent) implements Payment {}

    record Envelope<T>(int version, List<T> data) {}

    enum Status { @JsonProperty("open") OPEN, @JsonProperty("paid") PAID }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    static class Order {
        private final long id;
        private final Map<String, Object> extras = new TreeMap<>();
        @JsonAlias("state") public Status status;
        @JsonFormat(pattern = "yyyy-MM-dd HH:mm", timezone = "UTC") public Date placed;
        @JsonIgnore public String note = "internal";
        public List<Payment> payments = new ArrayList<>();

        @JsonCreator
        Order(@JsonProperty("id") long id) {
            this.id = id;
        }

        public long getId() {
            return id;
        }

        @JsonAnyGetter
        Map<String, Object> extras() {
            return extras;
        }

        @JsonAnySetter
        void extra(String name, Object value) {
            extras.put(name, value);
        }
    }

    public static void main(String[] args) throws Exception {
        String request = """
                {"version": 2, "data": [
                  {"id": 71, "state": "paid", "placed": "2021-06-05 14:30", "gift": {"wrap": true}, "payments": [
                    {"kind": "card", "last_four": "0042", "amount": 19.90},
                    {"percent": 15, "kind": "voucher", "code": "00000000-0000-4000-8000-00000000002a"}]},
                  {"id": 72, "status": "open", "channel": "phone"}]}
                """;
        ObjectMapper mapper = JsonMapper.builder().enable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY).build();
        TypeReference<Envelope<Order>> type = new TypeReference<>() {};
        Envelope<Order> envelope = mapper.readValue(request, type);
        for (Order order : envelope.data()) {
            System.out.println(order.id + " " + order.status + " " + order.note + " " + order.extras);
            order.payments.forEach(payment -> System.out.println("  " + payment));
        }

        String json = mapper.writerFor(type).withDefaultPrettyPrinter().writeValueAsString(envelope);
        System.out.println(json);
        JsonNode tree = mapper.readTree(json);
        System.out.println("round trip: " + tree.equals(mapper.readTree(
                mapper.writeValueAsBytes(mapper.readValue(json, type)))));
        System.out.println("from the tree: " + mapper.treeToValue(tree.at("/data/0/payments/1"), Payment.class));
        try {
            mapper.readValue("{\"kind\": \"cheque\"}", Payment.class);
        } catch (InvalidTypeIdException e) {
            System.out.println("rejected: " + e.getOriginalMessage());
        }
    }
}
