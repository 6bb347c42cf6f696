<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.accelerator</groupId>
    <artifactId>accelerator-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>kit-score</artifactId>
  <name>kit-score</name>
  <description>Runs PIT on two providers, with the kit as the only test. It is not published.</description>

  <properties>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.install.skip>true</maven.install.skip>
    <!-- PIT runs the tests, not Surefire. -->
    <skipTests>true</skipTests>
    <pit.version>1.30.2</pit.version>
    <!-- See docs/providers/kit-score.md. -->
    <score.providers>sim|cuda</score.providers>
    <score.one-in>1</score.one-in>
    <score.sample>0</score.sample>
    <score.only>.*</score.only>
    <score.threads>4</score.threads>
    <sim>${maven.multiModuleProjectDirectory}/accelerator-sim</sim>
    <cuda>${maven.multiModuleProjectDirectory}/accelerator-cuda</cuda>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>fake-gpu</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-tck</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-sim</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-cuda</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.google.auto.service</groupId>
      <artifactId>auto-service-annotations</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>fixtures</artifactId>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.pitest</groupId>
      <artifactId>pitest-command-line</artifactId>
      <version>${pit.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.pitest</groupId>
      <artifactId>pitest-junit5-plugin</artifactId>
      <version>1.2.3</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <!-- The fake CUDA driver comes as source, since a jar of it would be deployed. -->
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/src/test/java</root>
                <root>${cuda}/src/test/java</root>
              </compileSourceRoots>
              <testIncludes>
                <include>io/accelerator/kitscore/*.java</include>
                <include>io/accelerator/cuda/fake/*.java</include>
                <include>io/accelerator/cuda/Fake*.java</include>
              </testIncludes>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- PIT's own Maven plugin could not load MutantSample from the test class path. -->
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.1</version>
        <executions>
          <execution>
            <phase>test</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${java.home}/bin/java</executable>
              <classpathScope>test</classpathScope>
              <arguments>
                <argument>-XX:TieredStopAtLevel=1</argument>
                <argument>-Dscore.one-in=${score.one-in}</argument>
                <argument>-Dscore.sample=${score.sample}</argument>
                <argument>-Dscore.only=${score.only}</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>org.pitest.mutationtest.commandline.MutationCoverageReport</argument>
                <argument>--targetTests=io.accelerator.kitscore.*Test</argument>
                <argument>--targetClasses=~io\.accelerator\.(${score.providers})\..*</argument>
                <!-- Generated code, in whose place the fake driver stands, and code that runs only
                     with accelerator.sim.hazards set or on a full heap. -->
                <argument>--excludedClasses=io.accelerator.cuda.binding.CudaDriverBinder*,io.accelerator.sim.internal.hazard.*,io.accelerator.sim.internal.queue.StalledStreams*</argument>
                <argument>--mutableCodePaths=${sim}/target/classes,${cuda}/target/classes</argument>
                <argument>--sourceDirs=${sim}/src/main/java,${cuda}/src/main/java</argument>
                <argument>--threads=${score.threads}</argument>
                <!-- A JVM for each mutant, so that the damage done by one cannot kill the next. -->
                <argument>--mutationUnitSize=1</argument>
                <!-- The kit's own deadline, not PIT's, decides what is a hang. -->
                <argument>--timeoutConst=300000</argument>
                <argument>--jvmArgs=-Dscore.providers=${score.providers},-XX:TieredStopAtLevel=1,-XX:+UseSerialGC,-Djava.io.tmpdir=${project.build.directory},-Dscore.failures=${project.build.directory}/failures.txt</argument>
                <argument>--reportDir=${project.build.directory}/pit-reports</argument>
                <argument>--outputFormats=HTML,XML,CSV</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
