// Dates and times, new and old, with their names and zones.
import java.text.SimpleDateFormat;
import java.time.*;
import java.time.format.*;
import java.time.temporal.*;
import java.util.*;

public class Calendars {
    public static void main(String[] args) throws Exception {
        LocalDate day = LocalDate.of(2024, Month.FEBRUARY, 29);
        System.out.println(day.plusYears(1) + " " + day.getDayOfWeek() + " " + day.with(TemporalAdjusters.next(DayOfWeek.MONDAY)));
        System.out.println(Period.between(LocalDate.parse("1990-05-17"), day) + " " + ChronoUnit.DAYS.between(LocalDate.EPOCH, day));
        System.out.println(Duration.parse("PT90M").plusMillis(1500) + " " + Instant.ofEpochSecond(1_700_000_000, 5_000_000) + " " + YearMonth.from(day).atEndOfMonth());
        System.out.println(day.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR) + " " + WeekFields.of(Locale.US).getFirstDayOfWeek());

        LocalDateTime noon = day.atTime(13, 5, 9);
        System.out.println(noon.format(DateTimeFormatter.ofPattern("EEEE, d MMMM yyyy 'at' hh:mm:ss a")));
        System.out.println(day.format(DateTimeFormatter.ofLocalizedDate(FormatStyle.MEDIUM)) + " " + day.getMonth().getDisplayName(TextStyle.FULL, Locale.FRENCH));
        System.out.println(LocalDate.parse("03 Mar 2021", DateTimeFormatter.ofPattern("dd MMM yyyy", Locale.ENGLISH)));
        try {
            LocalDate.parse("2023-02-30");
        } catch (DateTimeParseException e) {
            System.out.println(e.getMessage());
        }

        ZonedDateTime york = ZonedDateTime.of(2021, 3, 14, 1, 30, 0, 0, ZoneId.of("America/New_York"));
        System.out.println(york.plusHours(1) + " " + york.withZoneSameInstant(ZoneId.of("Asia/Tokyo")).toOffsetDateTime());
        System.out.println(york.format(DateTimeFormatter.RFC_1123_DATE_TIME) + " " + york.format(DateTimeFormatter.ofPattern("z zzzz")));
        System.out.println(LocalDate.now().getYear() > 2020 && Math.abs(Instant.now().toEpochMilli() - System.currentTimeMillis()) < 60_000);

        TimeZone.setDefault(TimeZone.getTimeZone("Europe/Paris"));
        Date date = new Date(1_000_000_000_000L);
        System.out.println(date + " | " + new SimpleDateFormat("yyyy-MM-dd HH:mm:ss.SSS Z EEE").format(date));
        Calendar calendar = Calendar.getInstance();
        calendar.setTime(new SimpleDateFormat("dd/MM/yyyy").parse("31/01/2000"));
        calendar.add(Calendar.MONTH, 1);
        System.out.printf("%tF %<tB %<tj %d %tT%n", calendar, calendar.get(Calendar.DAY_OF_WEEK), noon);
    }
}
