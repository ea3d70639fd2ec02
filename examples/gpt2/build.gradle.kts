plugins { java }

apply(from = "$rootDir/gradle/java-conventions.gradle.kts")

dependencies {
    implementation(project(":models"))
    testImplementation(testFixtures(project(":models")))
}

// A test downloads the real model, through whatever proxy Gradle was told to trust.
tasks.test {
    System.getProperty("javax.net.ssl.trustStore")?.let { systemProperty("javax.net.ssl.trustStore", it) }
}
