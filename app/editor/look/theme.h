#pragma once

#include "runtime/plan/node_type.h"

#include <QColor>
#include <QFont>

namespace rowflow {

/// Every colour of the editor.
struct Theme {
    bool isDark;
    QColor window;
    QColor surface;
    QColor canvas;
    QColor border;
    QColor wire;
    QColor text;
    QColor muted;
    QColor accent;
    /// Behind white text.
    QColor accentFill;
    QColor error;
    QColor warning;
    QColor success;
    QColor violet;
    QColor note;

    QColor ofPort(PortKind kind) const;
    QColor ofCategory(std::string_view category) const;
    /// The surface with a little of `colour` in it.
    QColor tint(const QColor& colour, float share = 0.14F) const;
};

const Theme& theme();

enum class ThemeChoice : uint8_t { System, Light, Dark };

/// Restyles the application. Widgets that paint themselves get a style change event.
void applyTheme(ThemeChoice choice);
ThemeChoice savedThemeChoice();
void saveThemeChoice(ThemeChoice choice);

QFont codeFont();
/// The application's font at a fixed size, for the canvas, whose geometry does not follow the font.
QFont canvasFont(int pixels, bool bold = false);

}
