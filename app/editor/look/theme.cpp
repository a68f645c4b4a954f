#include "app/editor/look/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QPalette>
#include <QSettings>
#include <QStyle>

namespace rowflow {
namespace {

const Theme lightTheme{false,          QRgb(0xf4f5f7), QRgb(0xffffff), QRgb(0xf9fafb), QRgb(0xd9dde3),
                       QRgb(0x8590a0), QRgb(0x1d2430), QRgb(0x626c7a), QRgb(0x2f6bdf), QRgb(0x2f6bdf),
                       QRgb(0xcf3535), QRgb(0xa86500), QRgb(0x15805a), QRgb(0x7a4fd0), QRgb(0xfff5cc)};
const Theme darkTheme{true,           QRgb(0x1d2026), QRgb(0x262a32), QRgb(0x16181d), QRgb(0x3a404b),
                      QRgb(0x7d8898), QRgb(0xe5e8ed), QRgb(0x9aa4b2), QRgb(0x74a5ff), QRgb(0x3670e0),
                      QRgb(0xff7b76), QRgb(0xe9b04f), QRgb(0x54c99a), QRgb(0xb79aff), QRgb(0x3d3822)};

const Theme* currentTheme = &lightTheme;

QPalette paletteOf(const Theme& colours) {
    QPalette palette(colours.surface, colours.window);
    palette.setColor(QPalette::Base, colours.surface);
    palette.setColor(QPalette::AlternateBase, colours.tint(colours.muted, 0.05F));
    palette.setColor(QPalette::Highlight, colours.tint(colours.accent, 0.24F));
    palette.setColor(QPalette::PlaceholderText, colours.wire);
    palette.setColor(QPalette::Link, colours.accent);
    for (const auto role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::HighlightedText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, colours.tint(colours.muted, 0.55F));
    }
    return palette;
}

QString styleSheetOf(const Theme& colours) {
    QFile file(":/look/style.qss");
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    const std::pair<const char*, QColor> names[] = {{"@window", colours.window},
                                                    {"@surface", colours.surface},
                                                    {"@border", colours.border},
                                                    {"@text", colours.text},
                                                    {"@muted", colours.muted},
                                                    {"@faint", colours.tint(colours.muted, 0.55F)},
                                                    {"@hover", colours.tint(colours.muted)},
                                                    {"@fill", colours.accentFill},
                                                    {"@accent", colours.accent},
                                                    {"@chosen", colours.tint(colours.accent, 0.18F)},
                                                    {"@error", colours.error},
                                                    {"@warning", colours.warning},
                                                    {"@caution", colours.tint(colours.warning)},
                                                    {"@alarm", colours.tint(colours.error)},
                                                    {"@success", colours.success}};
    for (const auto& [name, colour] : names)
        sheet.replace(name, colour.name());
    return sheet;
}

}

QColor Theme::ofPort(PortKind kind) const {
    return kind == PortKind::Error     ? error
           : kind == PortKind::Notify  ? warning
           : kind == PortKind::Service ? violet
                                       : wire;
}

QColor Theme::ofCategory(std::string_view category) const {
    return category == "Read"     ? success
           : category == "Enrich" ? accent
           : category == "Shape"  ? violet
           : category == "Write"  ? warning
                                  : muted;
}

QColor Theme::tint(const QColor& colour, float share) const {
    const auto mix = [&](float base, float added) { return base + (added - base) * share; };
    return QColor::fromRgbF(mix(surface.redF(), colour.redF()), mix(surface.greenF(), colour.greenF()),
                            mix(surface.blueF(), colour.blueF()));
}

const Theme& theme() {
    return *currentTheme;
}

void applyTheme(ThemeChoice choice) {
    static const bool systemIsDark = [] {
        const bool dark = QApplication::palette().window().color().lightness() < 128;
        QApplication::setStyle("Fusion");
        return dark;
    }();
    const bool dark = choice == ThemeChoice::System ? systemIsDark : choice == ThemeChoice::Dark;
    currentTheme = dark ? &darkTheme : &lightTheme;
    QApplication::setPalette(paletteOf(theme()));
    qApp->setStyleSheet(styleSheetOf(theme()));
}

ThemeChoice savedThemeChoice() {
    return static_cast<ThemeChoice>(std::clamp(QSettings().value("theme").toInt(), 0, 2));
}

void saveThemeChoice(ThemeChoice choice) {
    QSettings().setValue("theme", static_cast<int>(choice));
}

QFont codeFont() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setPointSizeF(QApplication::font().pointSizeF());
    return font;
}

QFont canvasFont(int pixels, bool bold) {
    QFont font = QApplication::font();
    font.setPixelSize(pixels);
    font.setBold(bold);
    // Hinted text changes its width from one zoom to the next.
    font.setHintingPreference(QFont::PreferVerticalHinting);
    return font;
}

}
