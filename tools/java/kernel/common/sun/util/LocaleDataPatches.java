package sun.util;

import java.util.BundlePatches;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ResourceBundle;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.spi.LocaleServiceProvider;
import sun.util.cldr.CLDRLocaleProviderAdapter;
import sun.util.locale.provider.LocaleProviderAdapter;
import sun.util.resources.OpenListResourceBundle;
import sun.util.resources.TimeZoneNamesBundle;
import vm.Alias;
import vm.Intrinsics;
import vm.LocaleBundles;
import vm.Named;
import vm.Patch;
import vm.Unsupported;

/** All locale data is CLDR's, from the bundles that were linked. No provider is looked up. */
public final class LocaleDataPatches {
    private static final CLDRLocaleProviderAdapter CLDR = new CLDRLocaleProviderAdapter();
    private static final Map<String, ResourceBundle> LOADED = new ConcurrentHashMap<>();

    private LocaleDataPatches() {}

    /** The most specific bundle for a locale, with the others as its parents. */
    public static ResourceBundle load(String family, Locale locale, IntFunction<ResourceBundle> create) {
        ResourceBundle known = LOADED.get(family + locale);
        if (known != null) {
            return known;
        }
        for (String code : List.of(locale.getLanguage(), locale.getCountry())) {
            if (!code.isEmpty() && !LocaleBundles.codes(0).contains(" " + code + " ")) {
                throw Unsupported.unlinked("The locale " + locale + ", which the program never names,", "locale:" + locale.toLanguageTag());
            }
        }
        List<Locale> candidates = CLDR.getCandidateLocales("", locale);
        ResourceBundle chain = null;
        for (int i = candidates.size() - 1; i >= 0; i--) {
            Locale candidate = candidates.get(i);
            ResourceBundle bundle = create.apply((candidate.equals(Locale.ROOT) ? "" : "_" + candidate.toLanguageTag().replace('-', '_')).hashCode());
            if (bundle != null) {
                ((BundlePatches.Bundle) (Object) bundle).place(family, chain, candidate);
                chain = bundle;
            }
        }
        LOADED.put(family + locale, chain);
        return chain;
    }

    @Patch("sun.util.resources.LocaleData")
    static final class Data {
        @Named("<clinit>")
        static void initialize() {}

        public ResourceBundle getDateFormatData(Locale locale) { return load("format", locale, LocaleBundles::FormatData); }
        public ResourceBundle getNumberFormatData(Locale locale) { return getDateFormatData(locale); }
        public ResourceBundle getCalendarData(Locale locale) { return load("calendar", locale, LocaleBundles::CalendarData); }
        public OpenListResourceBundle getCurrencyNames(Locale locale) { return (OpenListResourceBundle) load("currency", locale, LocaleBundles::CurrencyNames); }
        public OpenListResourceBundle getLocaleNames(Locale locale) { return (OpenListResourceBundle) load("names", locale, LocaleBundles::LocaleNames); }
        public TimeZoneNamesBundle getTimeZoneNames(Locale locale) { return (TimeZoneNamesBundle) load("zones", locale, LocaleBundles::TimeZoneNames); }
        public static ResourceBundle getBundle(String name, Locale locale) { throw Unsupported.missing("The locale data " + name); }
    }

    @Patch("sun.util.locale.provider.LocaleProviderAdapter")
    static final class Adapters {
        @Named("<clinit>")
        static void initialize() {}

        public static LocaleProviderAdapter forType(LocaleProviderAdapter.Type type) { return CLDR; }
        public static LocaleProviderAdapter getAdapter(Class<? extends LocaleServiceProvider> service, Locale locale) { return CLDR; }
        public static List<LocaleProviderAdapter.Type> getAdapterPreference() { return List.of(LocaleProviderAdapter.Type.CLDR); }
    }

    /** Before JDK 23, a zone name that CLDR lacks comes from the JDK's older English table. */
    @Patch("sun.util.cldr.CLDRTimeZoneNameProviderImpl")
    static final class ZoneNames {
        private static final ResourceBundle OLDER = Intrinsics.featureVersion() < 23 ? new sun.util.resources.TimeZoneNames() : null;

        @Alias
        private native boolean regionFormatFallback$original(String[] names, int index, Locale locale);

        private boolean regionFormatFallback(String[] names, int index, Locale locale) {
            if (OLDER == null || !OLDER.containsKey(names[0])) {
                return regionFormatFallback$original(names, index, locale);
            }
            names[index] = OLDER.getStringArray(names[0])[index];
            return true;
        }
    }

    @Patch("sun.util.locale.provider.JRELocaleProviderAdapter")
    static class Parent {
        @Alias Parent() {}
    }

    @Patch("sun.util.cldr.CLDRLocaleProviderAdapter")
    static final class Cldr extends Parent {
        /** Keeps the call of the parent's constructor, and drops the search for other modules' data. */
        @Named("<init>")
        Cldr() {}

        public boolean isSupportedProviderLocale(Locale locale, java.util.Set<String> tags) { return true; }
    }
}
