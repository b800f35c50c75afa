// classpath: /usr/share/java/h2.jar
// stress: no
// jdk: 25
// Keeps a shop's sales in an H2 file database over JDBC: schema, batches, a join, a rollback and reopening.
import java.math.BigDecimal;
import java.sql.*;
import java.time.LocalDate;
import java.util.StringJoiner;

public class DebianH2 {
    static final String URL = "jdbc:h2:./shop";

    static void query(Statement statement, String sql) throws SQLException {
        try (ResultSet rows = statement.executeQuery(sql)) {
            ResultSetMetaData columns = rows.getMetaData();
            while (rows.next()) {
                StringJoiner line = new StringJoiner(" ", "  ", "");
                for (int i = 1; i <= columns.getColumnCount(); i++) {
                    line.add(columns.getColumnLabel(i) + "=" + rows.getString(i));
                }
                System.out.println(line);
            }
        }
    }

    public static void main(String[] args) throws SQLException {
        try (Connection db = DriverManager.getConnection(URL); Statement sql = db.createStatement()) {
            sql.execute("CREATE TABLE customer (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL UNIQUE)");
            sql.execute("CREATE TABLE sale (id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,"
                    + " customer INT REFERENCES customer(id), sold DATE, amount DECIMAL(10, 2))");
            sql.execute("CREATE INDEX sale_by_day ON sale(sold)");
            sql.execute("INSERT INTO customer VALUES (1, 'Ada'), (2, 'Brian'), (3, 'Chen'), (4, 'Dora')");

            db.setAutoCommit(false);
            try (PreparedStatement insert =
                    db.prepareStatement("INSERT INTO sale (customer, sold, amount) VALUES (?, ?, ?)")) {
                for (int i = 0; i < 1000; i++) {
                    insert.setInt(1, i % 3 + 1);
                    insert.setObject(2, LocalDate.of(2020, 1, 1).plusDays(i % 120));
                    insert.setBigDecimal(3, BigDecimal.valueOf(i * 613L % 9973, 2));
                    insert.addBatch();
                }
                System.out.println("inserted " + insert.executeBatch().length);
            }
            db.commit();

            System.out.println("totals by customer");
            query(sql, "SELECT name, COUNT(s.id) sales, SUM(amount) total FROM customer c"
                    + " LEFT JOIN sale s ON s.customer = c.id GROUP BY name ORDER BY name");
            try {
                System.out.println("deleted " + sql.executeUpdate("DELETE FROM sale WHERE amount < 50"));
                sql.executeUpdate("INSERT INTO customer VALUES (5, 'Ada')");
            } catch (SQLIntegrityConstraintViolationException e) {
                System.out.println("rolling back after state " + e.getSQLState());
                db.rollback();
            }
            query(sql, "SELECT COUNT(*) sales FROM sale");
            sql.executeUpdate("UPDATE customer SET name = UPPER(name) WHERE id = 2");
            db.commit();
        }

        try (Connection db = DriverManager.getConnection(URL + ";IFEXISTS=TRUE"); Statement sql = db.createStatement()) {
            System.out.println("reopened " + db.getMetaData().getDatabaseProductName() + " " + db.getCatalog());
            query(sql, "SELECT EXTRACT(MONTH FROM sold) mon, COUNT(*) sales FROM sale GROUP BY mon ORDER BY mon");
            query(sql, "SELECT name, sold, amount, RANK() OVER (ORDER BY amount DESC) place"
                    + " FROM sale JOIN customer c ON c.id = customer ORDER BY place LIMIT 5");
        }
    }
}
