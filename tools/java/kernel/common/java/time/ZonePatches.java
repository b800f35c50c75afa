package java.time;

import java.io.DataInputStream;
import java.io.IOException;
import java.time.zone.ZoneRulesProvider;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.CopyOnWriteArrayList;
import vm.Alias;
import vm.Builtins;
import vm.Named;
import vm.Patch;

/** Time zone rules are the JDK's, carried in the program. */
final class ZonePatches {
    private ZonePatches() {}

    static DataInputStream database() {
        return new DataInputStream(Object.class.getResourceAsStream("/lib/tzdb.dat"));
    }

    @Patch("java.time.zone.ZoneRulesProvider")
    static class Providers {
        @Alias private static CopyOnWriteArrayList<ZoneRulesProvider> PROVIDERS;
        @Alias private static ConcurrentMap<String, ZoneRulesProvider> ZONES;

        @Named("<clinit>")
        static void initialize() throws Exception {
            PROVIDERS = new CopyOnWriteArrayList<>();
            ZONES = new ConcurrentHashMap<>();
            ZoneRulesProvider.registerProvider((ZoneRulesProvider) (Object) new Rules());
        }
    }

    @Patch("java.time.zone.TzdbZoneRulesProvider")
    static final class Rules extends Providers {
        @Alias private java.util.Map<String, Object> regionToRules;

        @Named("<init>")
        Rules() throws Exception {
            regionToRules = new ConcurrentHashMap<>();
            load(database());
        }

        @Alias
        private native void load(DataInputStream input) throws Exception;
    }

    @Patch("sun.util.calendar.ZoneInfoFile")
    static final class OldRules {
        @Alias
        private static native void load(DataInputStream input) throws IOException;

        static void loadTZDB() throws IOException {
            load(database());
        }
    }

    /** JDK 17 has no {@code loadTZDB}, and reads the file in this class. */
    @Patch("sun.util.calendar.ZoneInfoFile$1")
    static final class OldRulesLoader {
        public Void run() throws IOException {
            OldRules.loadTZDB();
            return null;
        }
    }

    @Patch("java.util.TimeZone")
    static final class Host {
        private static String getSystemTimeZoneID(String javaHome) {
            String name = System.getenv("TZ");
            if (name == null || name.isEmpty()) {
                name = Builtins.pathResolve("/etc/localtime");
            }
            return name == null ? null : after("posix/", after("zoneinfo/", after(":", name)));
        }

        private static String after(String marker, String name) {
            return name.contains(marker) ? name.substring(name.indexOf(marker) + marker.length()) : name;
        }

        private static String getSystemGMTOffsetID() {
            return "GMT";
        }
    }

    @Patch("sun.util.calendar.CalendarSystem")
    static final class Calendars {
        public static sun.util.calendar.CalendarSystem forName(String name) {
            return switch (name) {
                case "gregorian" -> sun.util.calendar.CalendarSystem.getGregorianCalendar();
                case "julian" -> (sun.util.calendar.CalendarSystem) (Object) new Julian();
                default -> Eras.getLocalGregorianCalendar(name);
            };
        }
    }

    @Patch("sun.util.calendar.LocalGregorianCalendar")
    static final class Eras {
        @Alias static native sun.util.calendar.LocalGregorianCalendar getLocalGregorianCalendar(String name);
    }

    @Patch("sun.util.calendar.JulianCalendar")
    static final class Julian {
        @Alias Julian() {}
    }
}
