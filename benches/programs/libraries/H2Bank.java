// classpath: /usr/share/java/h2.jar
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;

/** Moves money between accounts in transactions, with a report of joins and groups now and then. */
public class H2Bank {
    static final int ACCOUNTS = 20_000;

    public static void main(String[] args) throws SQLException {
        try (Connection bank = DriverManager.getConnection("jdbc:h2:mem:bank"); Statement plain = bank.createStatement()) {
            plain.execute("create table account(id int primary key, branch int, owner varchar(30), balance bigint)");
            plain.execute("create table transfer(id int primary key, source int, target int, amount int)");
            plain.execute("create index on transfer(source)");
            bank.setAutoCommit(false);
            PreparedStatement open = bank.prepareStatement("insert into account values (?, ?, ?, 1000)");
            for (int id = 0; id < ACCOUNTS; id++) update(open, id, id % 50, "owner " + id);
            bank.commit();

            PreparedStatement change = bank.prepareStatement("update account set balance = balance + ? where id = ?");
            PreparedStatement record = bank.prepareStatement("insert into transfer values (?, ?, ?, ?)");
            PreparedStatement forget = bank.prepareStatement("delete from transfer where id = ?");
            Random random = new Random(1);
            long checksum = 0;
            for (int id = 1; id <= 300_000; id++) {
                int source = random.nextInt(ACCOUNTS), target = random.nextInt(ACCOUNTS), amount = random.nextInt(100);
                update(change, -amount, source);
                update(change, amount, target);
                update(record, id, source, target, amount);
                update(forget, id - 30_000);
                bank.commit();
                if (id % 10_000 != 0) continue;
                try (ResultSet rows = plain.executeQuery("select branch, sum(amount), max(balance) from account"
                        + " join transfer on source = account.id group by branch order by 2 desc, 1")) {
                    while (rows.next()) checksum = checksum * 31 + rows.getInt(1) + rows.getLong(2) + rows.getLong(3);
                }
            }
            System.out.println(checksum);
        }
    }

    static void update(PreparedStatement statement, Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) statement.setObject(i + 1, values[i]);
        statement.executeUpdate();
    }
}
