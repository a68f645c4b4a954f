#include "tests/services/mock_org.h"

namespace rowflow::test {
namespace {

std::string accountsBy(const std::string& column, const std::string& field = "Name") {
    return "'table': 'account', 'keys': [{'expression': 'k', 'column': '" + column + "'}], 'fields': ['" +
           field + "']";
}

std::string soql(const std::string& query, const std::string& parameters = "") {
    return "{'type': 'readSql', 'connectionId': 'api', 'query': '" + query + "', 'parameters': [" +
           parameters + "]}";
}

const std::string names = soql("SELECT Name FROM Account");

}

class SalesforceTest : public QObject {
    Q_OBJECT

private slots:
    void anObjectHasTheTypesOfItsDescription() {
        const MockOrg org(1);
        COMPARE_TEXT(ServiceFlow(org.connection())
                         .jsonLines("{'type': 'readSql', 'connectionId': 'api', 'table': 'Account'}"),
                     json("{'Id':'001D000000IRFmaIAH','Name':'O~Neil \\\\ "
                          "S\u00f6hne','Code__c':'Ab','Description':'First',"
                          "'NumberOfEmployees':12,'AnnualRevenue':12500000,'IsDeleted':false,'CreatedDate':'"
                          "2026-01-01T09:30:00Z'}\n"));
    }

    void anIncrementalLoadAsksFromTheLastTime() {
        const MockOrg org(1);
        const ServiceFlow flow(org.connection());
        const std::string nodes =
            "{'type': 'readSql', 'connectionId': 'api', 'table': 'Account', 'incremental': "
            "{'column': 'CreatedDate', 'store': 's'}}, {'type': 'select', 'columns': ['Id']}";
        COMPARE_TEXT(flow.csv(nodes), "Id\n001D000000IRFmaIAH\n");
        COMPARE_TEXT(flow.csv(nodes), "Id\n");
        VERIFY_SAYS(org.queries().back(), "WHERE CreatedDate >= 2026-01-01T08:30:00Z OR CreatedDate = null");
    }

    void unknownNamesAreFoundBeforeTheRun() {
        const MockOrg org;
        const ServiceFlow flow(org.connection());
        VERIFY_SAYS(flow.csv(soql("SELECT Id FROM Acount")), "\"Account\"");
        VERIFY_SAYS(flow.csv(soql("SELECT Nme FROM Account")), "\"Name\"");
        VERIFY_SAYS(flow.csv(soql("SELECT COUNT() FROM Account")), "COUNT(Id)");
        VERIFY_SAYS(flow.csv(soql("SELECT Id FROM Account WHERE Name = ?")), "1 ? marks but 0 parameters");
        VERIFY_SAYS(flow.csv(soql("DELETE Account")), "must be like SELECT");
        QVERIFY(org.queries().empty());
    }

    void idsMatchInBothLengthsAndAMalformedOneIsAMiss() {
        const MockOrg org;
        COMPARE_TEXT(
            ServiceFlow(org.connection())
                .lookUp(
                    "k\n001D000000IRFma\n001d000000irfmaiah\n001d000000irfma\nnonsense\n001D000000IRFma999\n",
                    accountsBy("Id", "Code__c")),
            "k,Code__c\n001D000000IRFma,Ab\n001d000000irfmaiah,Ab\n001d000000irfma,\nnonsense,"
            "\n001D000000IRFma999,\n");
        QCOMPARE(org.queries().size(), 1U);
    }

    void textIgnoresCaseUnlessTheFieldDoesNotUnderEveryStrategy() {
        const MockOrg org;
        const ServiceFlow flow(org.connection());
        for (const std::string strategy : {"auto", "perKey", "preload"}) {
            const std::string chosen = ", 'strategy': '" + strategy + "'";
            COMPARE_TEXT(flow.lookUp("k\no'neil \\ S\u00d6HNE\n') OR Name != ('\n",
                                     accountsBy("Name", "Code__c") + chosen),
                         "k,Code__c\no'neil \\ S\u00d6HNE,Ab\n') OR Name != (',\n");
            COMPARE_TEXT(flow.lookUp("k\nAb\nab\n", accountsBy("Code__c", "Description") + chosen),
                         "k,Description\nAb,First\nab,\n");
            COMPARE_TEXT(flow.lookUp("k\n12.0\n12.5\nx\n99999999999\n",
                                     accountsBy("NumberOfEmployees", "Code__c") + chosen),
                         "k,Code__c\n12.0,Ab\n12.5,\nx,\n99999999999,\n");
        }
    }

    void aFieldThatCannotBeFilteredIsScanned() {
        const MockOrg org;
        COMPARE_TEXT(ServiceFlow(org.connection()).lookUp("k\nfirst\n", accountsBy("Description", "Code__c")),
                     "k,Code__c\nfirst,Ab\n");
        COMPARE_TEXT(org.queries().at(0), "SELECT Code__c,Description FROM Account");
    }

    void severalKeysAndAPreloadFilterBecomeConditions() {
        const MockOrg org;
        VERIFY_SAYS(
            ServiceFlow(org.connection())
                .lookUp(
                    "k,n\nAb,12\n",
                    "'table': 'Account', 'fields': ['Id'], 'keys': [{'expression': 'k', 'column': 'Code__c'},"
                    "{'expression': 'n', 'column': 'NumberOfEmployees'}], 'strategy': 'preload',"
                    "'preloadFilter': 'IsDeleted = ?', 'preloadParameters': ['no']"),
            "Ab,12,001D000000IRFmaIAH\n");
        VERIFY_SAYS(org.queries().front(), " FROM Account WHERE IsDeleted = false");
        VERIFY_SAYS(org.queries().back(), " WHERE ((Code__c = 'Ab' AND NumberOfEmployees = 12))");
    }

    void batchesStayWithinTheLimitsOfARequest() {
        const MockOrg org(1200);
        const ServiceFlow flow(org.connection());
        std::string ids = "k\n";
        std::string longKeys = "k\n" + std::string(5000, 'x') + '\n';
        for (int number = 1; number < 1200; ++number) {
            ids += MockOrg::idOf(number) + '\n';
            longKeys += number < 200 ? fmt::format("{:\u00e9>40}\naccount {}\n", number, number) : "";
        }
        const std::string found = flow.lookUp(ids, accountsBy("Id"));
        QCOMPARE(QString::fromStdString(found).count(",Account "), 1199);
        QCOMPARE(org.queries().size(), 3U);
        QCOMPARE(QString::fromStdString(flow.lookUp(longKeys, accountsBy("Name", "Id"))).count("AAA\n"), 199);
        QVERIFY(org.queries().size() > 5);
    }

    void aQueryIsReadPageByPageEvenIfItIsTooLongForAUrl() {
        MockOrg org(4100);
        const ServiceFlow flow(org.connection());
        const std::string longQuery =
            soql("SELECT Name FROM Account WHERE Name != null" + std::string(6000, ' ') + "LIMIT 5000");
        for (const std::string& node : {names, longQuery})
            QCOMPARE(std::ranges::count(flow.csv(node), '\n'), 4101);
        VERIFY_SAYS(org.instance.targets(), "/composite /services/data/v60.0/query/1-2000");
        org.answerNext(
            {400, "[{'errorCode': 'MALFORMED_QUERY', 'message': 'SELECT\\n^\\nunexpected token'}]"});
        VERIFY_SAYS(flow.csv(longQuery), "status 400 (MALFORMED_QUERY: unexpected token)");
    }

    void parametersAreWrittenAsTheirFieldsRequire() {
        MockOrg org;
        const ServiceFlow flow(org.connection());
        org.answerNext({200, "{'records': []}"});
        COMPARE_TEXT(flow.csv(soql(
                         "SELECT Id FROM Account a WHERE Name IN (~?~, ?, ?) AND a.CreatedDate > ? AND Id IN "
                         "(SELECT AccountId FROM Contact WHERE Birthdate = ?) AND AnnualRevenue != ? LIMIT ?",
                         "'it~s\\\\\\n', 7, '2026-03-14T10:30:00+01:00', '2000-02-29', null, '5'")),
                     "Id\n");
        COMPARE_TEXT(org.queries().at(0),
                     "SELECT Id FROM Account a WHERE Name IN ('?', 'it\\'s\\\\\\n', '7') AND a.CreatedDate > "
                     "2026-03-14T09:30:00Z AND Id IN (SELECT AccountId FROM Contact WHERE Birthdate = "
                     "2000-02-29) AND AnnualRevenue != null LIMIT 5");
        VERIFY_SAYS(
            flow.csv(soql("SELECT Id FROM Account WHERE NumberOfEmployees = ?", "'1 OR Name != null'")),
            "not a valid decimal");
    }

    void parentsChildrenAndAggregatesAreColumns() {
        MockOrg org;
        const ServiceFlow flow(org.connection());
        org.answerNext({200, "{'records': [{'Birthdate': null, 'Account': null}, {'Birthdate': '2000-02-29', "
                             "'Account': {'Name': 'A'}}]}"});
        COMPARE_TEXT(flow.csv(soql("select birthdate, account.name from contact")),
                     "Birthdate,Account.Name\n,\n2000-02-29,A\n");
        org.answerNext({200, "{'records': [{'Name': 'A', 'expr0': 2, 'oldest': '2000-02-29'}]}"});
        COMPARE_TEXT(flow.jsonLines(soql("SELECT Account.Name, COUNT(AccountId), MIN(Birthdate) oldest FROM "
                                         "Contact GROUP BY Account.Name")),
                     json("{'Name':'A','expr0':2,'oldest':'2000-02-29'}\n"));

        const std::string children =
            soql("SELECT FIELDS(CUSTOM), (SELECT Birthdate, AccountId FROM contacts) FROM Account");
        org.answerNext({200, "{'records': [{'Code__c': 'x', 'Contacts': {'done': true, 'records': "
                             "[{'Birthdate': null}]}}]}"});
        COMPARE_TEXT(flow.jsonLines(children), json("{'Code__c':'x','Contacts':[{'Birthdate':null}]}\n"));
        org.answerNext({200, "{'records': [{'Code__c': 'x', 'Contacts': {'done': false, 'records': []}}]}"});
        VERIFY_SAYS(flow.jsonLines(children), "more Contacts than");
        org.answerNext({200, "{'records': [{'Other': 1}]}"});
        VERIFY_SAYS(flow.csv(names), "records lack \"Name\"");
    }

    void archivedActivitiesAreReadAndDeletedOnesAreNot() {
        MockOrg org;
        const ServiceFlow flow(org.connection());
        COMPARE_TEXT(flow.csv("{'type': 'readSql', 'connectionId': 'api', 'table': 'Task'}, {'type': "
                              "'select', 'columns': ['Subject']}"),
                     "Subject\nopen\narchived\n");
        COMPARE_TEXT(flow.lookUp("k\narchived\ndeleted\n", "'table': 'Task', 'keys': [{'expression': 'k', "
                                                           "'column': 'Subject'}], 'fields': ['IsArchived']"),
                     "k,IsArchived\narchived,true\ndeleted,\n");
        org.answerNext({200, "{'records': []}"});
        flow.csv(soql("SELECT Id, (SELECT Subject FROM Tasks LIMIT 1) FROM Account WHERE Name = ~a~ OR Name "
                      "= ~LIMIT~ ORDER BY Name"));
        COMPARE_TEXT(
            org.queries().back(),
            "SELECT Id, (SELECT Subject FROM Tasks WHERE IsDeleted = false LIMIT 1) FROM Account WHERE "
            "IsDeleted = false AND ( Name = 'a' OR Name = 'LIMIT') ORDER BY Name");
        VERIFY_SAYS(org.instance.requests().back().target, "/queryAll?");
    }

    void anIntFieldMayHoldAFraction() {
        MockOrg org;
        const ServiceFlow flow(org.connection());
        const WebReply half{200, "{'records': [{'Name': 'A', 'NumberOfEmployees': 2.5}]}"};
        org.answerNext(half);
        COMPARE_TEXT(flow.csv(soql("SELECT NumberOfEmployees FROM Account")), "NumberOfEmployees\n2.5\n");
        org.answerNext(half);
        COMPARE_TEXT(flow.lookUp("k\n2.5\n", accountsBy("NumberOfEmployees")), "k,Name\n2.5,A\n");
        VERIFY_SAYS(org.queries().back(), "(NumberOfEmployees >= 2 AND NumberOfEmployees <= 3)");
    }

    void theRestOfASubqueryIsFetchedAtAnyDepth() {
        MockOrg org;
        org.answerNext(
            {200,
             "{'done': true, 'records': [{'Contacts': {'done': true, 'records': [{'Files': {'done': false, "
             "'nextRecordsUrl': '/services/data/v60.0/query/c-1', 'records': [{'n': 1.10}]}}]}}]}"});
        org.answerNext({200, "{'done': true, 'records': [{'n': 2}]}"});
        COMPARE_TEXT(
            ServiceFlow(org.connection())
                .jsonLines(soql("SELECT (SELECT (SELECT Name FROM Files) FROM Contacts) FROM Account")),
            json("{'Contacts':[{'Files':{'done':true,'records':[{'n':1.10},{'n':2}]}}]}\n"));
    }

    void aBlobIsItsContentInBase64() {
        const MockOrg org;
        const ServiceFlow flow(org.connection());
        const std::string rows = ",Body\na.jpg,/9ggcGljdHVyZQ==\nnone,\n";
        COMPARE_TEXT(flow.csv(soql("SELECT Name, Body FROM Attachment")), "Name" + rows);
        COMPARE_TEXT(
            flow.lookUp(
                "k\na.jpg\nnone\n",
                "'table': 'Attachment', 'keys': [{'expression': 'k', 'column': 'Name'}], 'fields': ['Body']"),
            "k" + rows);
    }

    void anEndedSessionIsRenewedWithTheLatestRefreshToken() {
        MockOrg org;
        const ServiceFlow flow(org.connection("'type': 'refreshToken', 'refreshToken': 'refresh0'"));
        for (int run = 0; run < 3; ++run) {
            VERIFY_SAYS(flow.csv(names), "Account 2\n");
            org.endSessions();
        }
        QCOMPARE(org.login.requests().size(), 3U);
    }

    void aJwtIsSignedWithTheKey() {
        const MockOrg org;
        const ServiceFlow flow(
            org.connection("'type': 'jwt', 'user': 'ana@example.com', 'privateKey': '${file:app.key}'"));
        flow.write("app.key", "no key");
        VERIFY_SAYS(flow.csv(names), "must be an RSA key");
        flow.shell("openssl genrsa -out app.key 2048");
        VERIFY_SAYS(flow.csv(names), "Account 2\n");
        const QByteArrayList parts =
            QByteArray::fromStdString(org.login.requests().at(0).parameter("assertion")).split('.');
        const auto decoded = [&](int part) {
            return QByteArray::fromBase64(parts.at(part), QByteArray::Base64UrlEncoding).toStdString();
        };
        const Json claims = Json::parse(decoded(1));
        COMPARE_TEXT(decoded(0) + claims["sub"].text() + claims["aud"].text(),
                     json("{'alg':'RS256'}ana@example.comhttps://login.salesforce.com"));
        QVERIFY(claims["exp"].toInt() > QDateTime::currentSecsSinceEpoch() && claims.has("iss"));
        flow.write("content", (parts[0] + '.' + parts[1]).toStdString());
        flow.write("signature", decoded(2));
        COMPARE_TEXT(flow.shell("openssl dgst -sha256 -prverify app.key -signature signature content"),
                     "Verified OK\nstatus 0\n");
    }

    void aRefusedLogInNamesItsCause() {
        const MockOrg org;
        VERIFY_SAYS(ServiceFlow(org.connection("'clientSecret': 'mistyped'")).csv(names),
                    "log-in with status 400 (invalid_grant: authentication failure)");
        QCOMPARE(org.login.requests().size(), 1U);
    }

    void throttlingIsRetriedAndTheDailyQuotaIsNot() {
        MockOrg org;
        const ServiceFlow flow(org.connection());
        org.answerNext({403, "[{'errorCode': 'REQUEST_LIMIT_EXCEEDED', 'message': 'ConcurrentPerOrgLongTxn "
                             "Limit exceeded.'}]"});
        COMPARE_TEXT(flow.lookUp("k\nAb\n", accountsBy("Code__c", "Description")),
                     "k,Description\nAb,First\n");
        org.answerNext(
            {403, "[{'errorCode': 'REQUEST_LIMIT_EXCEEDED', 'message': 'TotalRequests Limit exceeded.'}]"});
        VERIFY_SAYS(flow.lookUp("k\nAb\n", accountsBy("Code__c")), "used up its API calls");
        QCOMPARE(org.queries().size(), 3U);
    }

    void previewsLogInAndDescribeOnce() {
        const MockOrg org;
        const ServiceFlow flow(org.connection());
        for (int edit = 0; edit < 3; ++edit)
            QCOMPARE(flow.preview(names), 3U);
        QCOMPARE(org.login.requests().size(), 1U);
        QCOMPARE(org.instance.requests().size(), 2U);
    }
};

ROWFLOW_SUITE(SalesforceTest)

}

#include "salesforce_test.moc"
