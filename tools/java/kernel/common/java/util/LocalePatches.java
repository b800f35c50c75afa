package java.util;

import sun.util.locale.BaseLocale;
import sun.util.locale.LocaleExtensions;
import vm.Alias;
import vm.Patch;
import vm.SystemProperties;

/** Makes the default locale cheap to get: no table of properties, and no cache of locales. */
final class LocalePatches {
    private LocalePatches() {}

    @Patch("java.util.Locale")
    static final class Whole {
        @Alias private static volatile Locale defaultLocale;
        @Alias private static Map<BaseLocale, Locale> CONSTANT_LOCALES;

        @Alias
        private Whole(BaseLocale base, LocaleExtensions extensions) {}

        private static Locale initDefault() {
            String country = SystemProperties.initial("user.country");
            return getInstance(BaseLocale.getInstance(SystemProperties.initial("user.language"), "", country == null ? "" : country, ""), null);
        }

        private static Locale initDefault(Locale.Category category) {
            return defaultLocale;
        }

        static Locale getInstance(BaseLocale base, LocaleExtensions extensions) {
            Locale constant = extensions == null ? CONSTANT_LOCALES.get(base) : null;
            return constant != null ? constant : (Locale) (Object) new Whole(base, extensions);
        }
    }
}
